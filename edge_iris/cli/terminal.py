"""What the commands print and ask. Text from users and files is never taken as markup."""

import getpass
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import msgspec
from rich.cells import cell_len
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.text import Text

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.names import printable
from edge_iris.text.command_advice import quoted

PASSPHRASE_VARIABLE = "EDGE_IRIS_PASSPHRASE"
NEW_PASSPHRASE_VARIABLE = "EDGE_IRIS_NEW_PASSPHRASE"


class _Aside(Console):
    def on_broken_pipe(self) -> None:
        self.quiet = True  # Work must not end midway because nobody reads of its progress.


# Lines are left for the terminal to wrap, so that a command or path can be copied whole.
out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = _Aside(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


def say(text: str = "", style: str = "") -> None:
    out.print(Text(printable(text), style))


def warn(text: str) -> None:
    """To standard error, so it may be used beside JSON."""
    err.print(Text(printable(text), "yellow"))


def complain(text: str) -> None:
    err.print(Text("\n".join(printable(line) for line in text.split("\n")), "red"))


@contextmanager
def held_back() -> Iterator[None]:
    """What the block says is printed when it ends, and not at all if it fails."""
    with out.capture() as said:
        yield
    print(said.get(), end="")


def print_json(value: object) -> None:
    print(json.dumps(msgspec.to_builtins(value)), flush=True)


def next_step(*words: object, why: str = "") -> None:
    """End a command by naming the one that usually follows."""
    say(f"Next{why and ', ' + why}: {command(*words)}", "bold")


def command(*words: object) -> str:
    """An `edge-iris` command that can be pasted into this system's shell."""
    return " ".join(["edge-iris", *(quoted(str(word)) for word in words)])


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """One line a row, however many: Rich's own tables take seconds for thousands."""
    lines = [list(headings), *([printable(str(cell)) for cell in row] for row in rows)]
    widths = [min(40, max(map(cell_len, column))) for column in zip(*lines, strict=True)]
    heading, *body = (
        "  ".join(c + " " * (w - cell_len(c)) for c, w in zip(line, widths, strict=True)).rstrip()
        for line in lines
    )
    say(heading, "bold")
    for line in body:
        print(line)


@contextmanager
def progress(description: str) -> Iterator[Callable[[int, int], None]]:
    """Yields `report(done, total)`: a bar on a terminal, else a line a tenth of long work."""
    if not err.is_terminal:
        tenths = 0

        def log(done: int, total: int) -> None:
            nonlocal tenths
            if total >= 20 and done * 10 // total != tenths:
                tenths = done * 10 // total
                err.print(f"{printable(description)}: {done:,} of {total:,}")

        yield log
        return
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    with Progress(
        *columns,
        TimeRemainingColumn(),
        console=err,
        transient=True,
        redirect_stdout=out.is_terminal,
    ) as bar:
        task = bar.add_task(printable(description), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def ask_passphrase(
    prompt: str = "Passphrase: ", variable: str = PASSPHRASE_VARIABLE, what: str = "passphrase"
) -> str:
    if variable in os.environ:
        return os.environ[variable]
    if not sys.stdin.isatty():
        raise EdgeIrisError(f"There is no terminal to ask for the {what} on. Set {variable}.")
    return getpass.getpass(prompt)


def ask_new_passphrase(variable: str = PASSPHRASE_VARIABLE) -> str:
    passphrase = ask_passphrase("New passphrase: ", variable)
    if ask_passphrase("The same again: ", variable) != passphrase:
        raise EdgeIrisError("The two passphrases differ. Nothing was changed.")
    return passphrase


def require_yes(question: str, given: bool) -> None:
    """Ask before a step that cannot be undone, unless --yes was `given`."""
    if given:
        return
    if not sys.stdin.isatty():
        raise EdgeIrisError(f"{question} There is no terminal to answer on; to agree, add --yes.")
    if input(f"{printable(question)} [y/N] ").strip().lower() not in ("y", "yes"):
        raise EdgeIrisError("Nothing was changed.")
