"""Refuses a Python that pyproject.toml does not allow. make and install.sh run it first."""

import re
import sys
from pathlib import Path


def refusal(version: "tuple[int, int]", pyproject: str) -> str:
    """Empty for a Python that will do. It must run on old ones too, which have no tomllib."""
    bounds = re.findall(r'(?m)^requires-python = ">=3\.(\d+),<3\.(\d+)"', pyproject)[0]
    oldest, newest = int(bounds[0]), int(bounds[1]) - 1
    if (3, oldest) <= version <= (3, newest):
        return ""
    why = ": its libraries have no wheels for a newer one" if version > (3, newest) else ""
    return (
        f"This is Python {version[0]}.{version[1]}. "
        f"Edge Iris needs Python 3.{oldest} to 3.{newest}{why}."
    )


if __name__ == "__main__":
    project = Path(__file__).resolve().parent.parent / "pyproject.toml"
    if problem := refusal(sys.version_info[:2], project.read_text(encoding="utf-8")):
        sys.exit(" ".join([problem, *sys.argv[1:]]))
