import loky
import pytest


@pytest.fixture(autouse=True)
def _in_one_process(monkeypatch):
    """Starting workers takes longer than these tests do."""
    monkeypatch.setattr(loky, "cpu_count", lambda: 1)
