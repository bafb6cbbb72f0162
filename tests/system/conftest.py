import re
import shutil

import pytest

from edge_iris.vision.fingerprint import FINGERPRINT
from tests.system.debian import PROJECT, chroot, fresh_card

_CHECKOUT = ("edge_iris", "firmware_config", "installer", "systemd")
_CHECKOUT_FILES = ("install.sh", "LICENSE", "pyproject.toml", "README.md")


@pytest.fixture(scope="session")
def card(tmp_path_factory):
    """A card on which install.sh has run, with the real apt and pip, outside the emulator.

    /root/edge-iris is this checkout. /root/next is a later version with another pipeline, which
    is built here too, so that upgrading to it in the emulator takes seconds.
    """
    root = tmp_path_factory.mktemp("card") / "root"
    fresh_card(root)
    checkout = root / "root/edge-iris"
    for folder in _CHECKOUT:
        shutil.copytree(PROJECT / folder, checkout / folder)
    for file in _CHECKOUT_FILES:
        shutil.copy(PROJECT / file, checkout)
    number = shutil.copytree(checkout, root / "root/next") / "edge_iris/vision/fingerprint.py"
    number.write_text(
        re.sub(r"(?m)^FINGERPRINT.*", f"FINGERPRINT = {FINGERPRINT + 1}", number.read_text())
    )
    chroot(root, "/root/next/install.sh && cd /root/edge-iris && ./install.sh")
    yield root
    shutil.rmtree(root)
