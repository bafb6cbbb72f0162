"""What a report is made of, and writing it as one HTML file beside its figures in JSON."""

import base64
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import jinja2
import msgspec

from edge_iris.protocol.atomic import write_atomically
from edge_iris.research.draws import Spread

RESULTS_VERSION = 1
_MOST_LISTED = 20

Cell = str | int | Spread | None
Tone = Literal["good", "bad", "unsure"]


@dataclass(frozen=True, slots=True)
class Table:
    """Rows under a header. The first `labels` columns are words; None is a figure not measured."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    labels: int = 1


@dataclass(frozen=True, slots=True)
class Illustration:
    """An image with its caption, which is also its text alternative."""

    caption: str
    data: bytes
    media_type: str

    @property
    def uri(self) -> str:
        """The image itself as a URI, so that the report needs no other file."""
        return f"data:{self.media_type};base64,{base64.b64encode(self.data).decode('ascii')}"


@dataclass(frozen=True, slots=True)
class Illustrations:
    """Pictures in a grid."""

    pictures: Sequence[Illustration]
    small: bool = False


Block = str | Table | Illustration | Illustrations


@dataclass(frozen=True, slots=True)
class Section:
    """A heading and what stands under it. A string is a paragraph of plain text."""

    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True, slots=True)
class Conclusion:
    """The conclusion in plain words: a sentence, then the points that support or qualify it."""

    headline: str
    points: Sequence[str]
    tone: Tone


@dataclass(frozen=True, slots=True)
class Report:
    """A page for people, and `results` for programs."""

    title: str
    subtitle: str
    verdict: Conclusion
    sections: Sequence[Section]
    results: dict[str, object]


def percent(share: float) -> str:
    """A share to one decimal, with more where that would pass it off as none or all."""
    gap = min(abs(share), 1 - share)
    decimals = 1 if gap < 1e-9 else max(1, -1 - math.floor(math.log10(gap)))
    return f"{round(100 * share, decimals) + 0:g}%"


def with_interval(figure: Spread) -> str:
    """A figure and its interval, for use in a sentence."""
    return f"{percent(figure.mean)} ({percent(figure.low)} to {percent(figure.high)})"


def left_out_section(reasons: Mapping[str, str]) -> list[Section]:
    """The files that gave no image of an eye, if there are any."""
    if not reasons:
        return []
    rows = list(reasons.items())[:_MOST_LISTED]
    rest = [f"results.json lists all {len(reasons):,}."] if len(reasons) > len(rows) else []
    return [
        Section("Files that could not be used", [Table(["File", "Reason"], rows, labels=2), *rest])
    ]


def write(report: Report, folder: Path) -> tuple[Path, Path]:
    """Write `report.html` and `results.json` into a folder that exists, and return their paths."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["percent"] = percent
    templates.tests["a"] = lambda value, kind: type(value).__name__ == kind
    page = templates.get_template("report.html").render(report=report)
    results = {"version": RESULTS_VERSION, "verdict": report.verdict, **report.results}
    page_path, results_path = folder / "report.html", folder / "results.json"
    write_atomically(results_path, msgspec.json.encode(results) + b"\n")
    write_atomically(page_path, page.encode())
    return page_path, results_path
