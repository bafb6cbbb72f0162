"""Nobody who installs Edge Iris needs a compiler."""

import pytest

from tests.system.debian import uv

PI = "aarch64-manylinux_2_39"
INTEL_MAC = "x86_64-apple-darwin"  # onnxruntime has left it behind.
PCS = (
    "x86_64-manylinux_2_39",
    "x86_64-pc-windows-msvc",
    "aarch64-pc-windows-msvc",
    "aarch64-apple-darwin",
)
OLDEST, NEWEST = "3.11", "3.14"


@pytest.mark.parametrize(
    ("platform", "python"),
    [
        *((platform, python) for platform in (PI, *PCS) for python in ("3.13", NEWEST)),
        *((platform, OLDEST) for platform in (PI, *PCS[:2], PCS[3])),
        (INTEL_MAC, "3.13"),
    ],
)
def test_every_dependency_has_a_wheel(platform, python, monkeypatch):
    # Those wheels of onnxruntime, and OpenCV's for Intel Macs, begin at macOS 14.
    if python == NEWEST or platform == INTEL_MAC:
        monkeypatch.setenv("MACOSX_DEPLOYMENT_TARGET", "14.0")
    wanted = f"--python-version={python}", f"--python-platform={platform}", "--only-binary=:all:"
    resolved = uv("pip", "compile", "pyproject.toml", *wanted)
    assert "onnxruntime==" in resolved
    assert ("gpiod==" in resolved) == ("linux" in platform)
