"""Nobody who installs Edge Iris needs a compiler."""

import pytest

from tests.system.debian import uv

PI = "aarch64-manylinux_2_39"
PCS = ("x86_64-pc-windows-msvc", "aarch64-pc-windows-msvc")
MACS = ("aarch64-apple-darwin", "x86_64-apple-darwin")


@pytest.mark.parametrize("platform", [PI, *PCS, *MACS])
def test_every_dependency_has_a_wheel_for_python_3_13(platform):
    wanted = "--python-version=3.13", f"--python-platform={platform}", "--only-binary=:all:"
    resolved = uv("pip", "compile", "pyproject.toml", *wanted)
    assert "onnxruntime==" in resolved
    assert ("gpiod==" in resolved) == (platform == PI)
