"""What a workbook's XML says of its sheets beyond their values, which are calamine's to read."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from xml.parsers import expat
from zipfile import ZipFile

ODS_CONTENT = "content.xml"

Attributes = dict[str, str]
Place = tuple[int, int]  # Row and column, from 1.

_REFERENCE = re.compile(r"([A-Z]{1,3})(\d+)")


@dataclass(slots=True)
class SheetLayout:
    """`rows` and `columns` reach to the last value. Each of `merged` is a cell and its last row."""

    rows: int = 0
    columns: int = 0
    hidden_rows: list[range] = field(default_factory=list)
    merged: list[tuple[Place, int]] = field(default_factory=list)
    uncalculated: set[Place] = field(default_factory=set)

    def reach(self, row: int, column: int) -> None:
        self.rows, self.columns = max(self.rows, row), max(self.columns, column)


def xlsx_layouts(archive: ZipFile) -> dict[str, SheetLayout]:
    links = _elements(archive, "xl/_rels/workbook.xml.rels", "Relationship")
    paths = {link["Id"]: PurePosixPath("/xl", link["Target"]).relative_to("/") for link in links}
    layouts = {}
    for sheet in _elements(archive, "xl/workbook.xml", "sheet"):
        reader = _XlsxSheet()
        _scan(archive, str(paths[_plain(sheet)["id"]]), reader.start)
        layouts[sheet["name"]] = reader.layout
    return layouts


def ods_layouts(archive: ZipFile) -> dict[str, SheetLayout]:
    reader = _OdsSheets()
    _scan(archive, ODS_CONTENT, reader.start)
    return reader.layouts


class _XlsxSheet:
    def __init__(self) -> None:
        self.layout = SheetLayout()
        self._row = 0
        self._cell: Attributes = {}
        self._last_named, self._cells_since = "", 0

    def start(self, tag: str, attributes: Attributes) -> None:
        match tag:
            case "c":  # Most are empty, so a cell's place is worked out only when it is needed.
                self._cell = attributes
                if "r" in attributes:
                    self._last_named, self._cells_since = attributes["r"], 0
                else:
                    self._cells_since += 1
            case "v" | "is":
                self.layout.reach(*self._place())
            case "f" if self._cell.get("t", "n") == "n":  # Only a text result may be empty.
                self.layout.reach(*self._place())
                self.layout.uncalculated.add(self._place())
            case "row":
                self._row = int(attributes.get("r", self._row + 1))
                self._last_named, self._cells_since = "", 0
                if attributes.get("hidden") in ("1", "true"):
                    self.layout.hidden_rows.append(range(self._row, self._row + 1))
            case "mergeCell":
                first, _, last = attributes["ref"].partition(":")
                self.layout.merged.append((_place_of(first), _place_of(last or first)[0]))

    def _place(self) -> Place:
        row, column = _place_of(self._last_named) if self._last_named else (self._row, 0)
        return row, column + self._cells_since


class _OdsSheets:
    def __init__(self) -> None:
        self.layouts: dict[str, SheetLayout] = {}
        self._layout = SheetLayout()
        self._rows, self._columns_before = range(1, 1), 0

    def start(self, tag: str, prefixed: Attributes) -> None:
        attributes = _plain(prefixed)
        match tag:
            case "table":
                self._layout = self.layouts[attributes["name"]] = SheetLayout()
                self._rows = range(1, 1)
            case "table-row":
                first = self._rows.stop
                self._rows = range(first, first + int(attributes.get("number-rows-repeated", 1)))
                self._columns_before = 0
                if attributes.get("visibility", "visible") != "visible":
                    self._layout.hidden_rows.append(self._rows)
            case "table-cell" | "covered-table-cell":
                place = self._rows.start, self._columns_before + 1
                self._columns_before += int(attributes.get("number-columns-repeated", 1))
                if "value-type" in attributes or "formula" in attributes:
                    self._layout.reach(self._rows.stop - 1, self._columns_before)
                if "formula" in attributes and attributes.get("value-type") == "error":
                    self._layout.uncalculated.add(place)
                if (spanned := int(attributes.get("number-rows-spanned", 1))) > 1:
                    self._layout.merged.append((place, place[0] + spanned - 1))


def _scan(archive: ZipFile, member: str, start: Callable[[str, Attributes], None]) -> None:
    parser = expat.ParserCreate()
    parser.StartElementHandler = lambda tag, attributes: start(tag.rpartition(":")[2], attributes)
    with archive.open(member) as xml:
        parser.ParseFile(xml)


def _elements(archive: ZipFile, member: str, wanted: str) -> list[Attributes]:
    found: list[Attributes] = []
    _scan(archive, member, lambda tag, each: found.append(each) if tag == wanted else None)
    return found


def _plain(attributes: Attributes) -> Attributes:
    return {name.rpartition(":")[2]: value for name, value in attributes.items()}


def _place_of(reference: str) -> Place:
    if not (found := _REFERENCE.fullmatch(reference.upper())):
        raise ValueError(f"{reference} names no cell")
    column = 0
    for letter in found[1]:
        column = 26 * column + ord(letter) - ord("A") + 1
    return int(found[2]), column
