import joblib
import pytest


@pytest.fixture(autouse=True)
def _in_one_process():
    """Starting workers takes longer than these tests do."""
    with joblib.parallel_config(backend="sequential"):
        yield
