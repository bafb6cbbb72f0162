import pytest

from installer.pythons import refusal
from tests.installer.paper_pi import PROJECT

PYPROJECT = (PROJECT / "pyproject.toml").read_text(encoding="utf-8")


@pytest.mark.parametrize("minor", [11, 14])
def test_a_python_with_wheels_will_do(minor):
    assert refusal((3, minor), PYPROJECT) == ""


@pytest.mark.parametrize("minor", [9, 10, 15])
def test_another_is_told_the_range(minor):
    told = refusal((3, minor), PYPROJECT)
    assert told.startswith(f"This is Python 3.{minor}. Edge Iris needs Python 3.11 to 3.14")
