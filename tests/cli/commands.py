"""Runs `edge-iris` inside the test's process, through its real entry point."""

import json
import shlex
import sys
from dataclasses import dataclass

import pytest

from edge_iris.cli.main import main


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return [json.loads(line) for line in self.out.splitlines()]


def run_command(line, capsys, *, fails=False):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", ["edge-iris", *shlex.split(line)])
        with pytest.raises(SystemExit) as ended:
            main()
    ran = Ran(ended.value.code, *capsys.readouterr())
    assert bool(ran.code) == fails, ran
    return ran
