"""Each minimum version in pyproject.toml is true. This needs neither root nor an emulator:

pytest tests/system/real_lowest_versions.py
"""

import os
import re
import sys
import tomllib

import pytest

from tests.system.debian import PROJECT, run, uv

_PC_TOOL = "from edge_iris.cli.main import main; main()"
_PROJECT = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
_NOT_FOR_TESTS = "build", "import-linter", "mypy", "ruff", "types-", "uv"
# Between them, these put every dependency to work.
_TESTS = """
    protocol images text library door/test_stored.py door/test_config_file.py
    door/test_daemon.py door/cli/test_setup.py door/hardware/test_gpio.py door/hardware/panel
    desk/test_server.py desk/views/test_people.py site/roster cli/test_site_commands.py
    cli/test_roster.py cli/test_evaluate.py desk/test_team_server.py link/test_setting_up.py
    research/test_transformers.py vision/test_pipeline_version.py link/test_served.py
    link/test_failing_sd_card.py
"""


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """A Python with the lowest version of each dependency. The oldest Python gets the lowest."""
    venv = tmp_path_factory.mktemp("lowest")
    uv("venv", "--python", sys.executable, venv)
    install = "pip", "install", "--python", venv, "--only-binary=:all:"
    uv(*install, "--resolution=lowest-direct", "--requirement", "pyproject.toml")
    (venv / "lowest.txt").write_text(uv("pip", "freeze", "--python", venv))
    tools = (
        t for t in _PROJECT["optional-dependencies"]["dev"] if not t.startswith(_NOT_FOR_TESTS)
    )
    uv(*install, "--constraint", venv / "lowest.txt", *tools)
    return venv / "bin/python"


def in_checkout(*command):
    return run(*command, cwd=PROJECT, env=os.environ | {"PYTHONPATH": str(PROJECT)})


def test_every_dependency_declares_a_minimum():
    assert [each for each in _PROJECT["dependencies"] if not re.match(r"[\w-]+>=", each)] == []


def test_the_demo_runs(python):
    assert "unlocked" in in_checkout(python, "-c", _PC_TOOL, "demo").lower()


def test_the_tests_pass(python):
    in_checkout(
        python,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        *(f"tests/{name}" for name in _TESTS.split()),
    )
