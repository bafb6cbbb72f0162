import sys
import tempfile

import pytest

# The installer is for the Pi: it makes links and syncs folders, which Windows does not allow.
collect_ignore_glob = ["test_*.py"] if sys.platform == "win32" else []


@pytest.fixture(autouse=True)
def _own_scratch(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))  # A power cut leaves litter there.
