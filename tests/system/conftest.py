import shutil

import pytest

from tests.system.debian import PROJECT, chroot, released_sd_card, run

_CHECKOUT = ("edge_iris", "firmware_config", "installer", "systemd")
_CHECKOUT_FILES = ("install.sh", "LICENSE", "pyproject.toml", "README.md")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Two processes with about as much to do, each with an SD card and an emulator of its own."""
    for item in items:
        first = item.path.stem in ("real_systemd", "real_camera", "real_wheels")
        item.add_marker(pytest.mark.xdist_group("first" if first else "second"))


@pytest.fixture(scope="session")
def sd_card(tmp_path_factory):
    """An SD card on which install.sh has run, with the real apt and pip, outside the emulator.

    /root/edge-iris is this checkout, and current. /root/released is the first release, which is
    built here too, so that the emulator needs no network to go from one to the other.
    """
    folder = tmp_path_factory.mktemp("card")
    run("cp", "--archive", released_sd_card(), root := folder / "root")
    checkout = root / "root/edge-iris"
    for part in _CHECKOUT:
        shutil.copytree(PROJECT / part, checkout / part)
    for file in _CHECKOUT_FILES:
        shutil.copy(PROJECT / file, checkout)
    chroot(root, "cd /root/edge-iris && ./install.sh")
    yield root
    shutil.rmtree(folder)
