import io
import zipfile
from datetime import date, datetime

import pytest
from openpyxl import Workbook

from edge_iris.site.roster import workbook
from edge_iris.site.roster.questions import Question, RosterError
from edge_iris.site.roster.workbook import NOT_CALCULATED, read_xlsx


def book(**sheets):
    made = Workbook()
    made.remove(made.active)
    for title, rows in sheets.items():
        sheet = made.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return made


def saved(made, edit=(b"", b"")):
    """`edit` replaces bytes in the sheets' XML, to write what openpyxl cannot."""
    plain, edited = io.BytesIO(), io.BytesIO()
    made.save(plain)
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile(edited, "w") as target:
        assert any(edit[0] in source.read(name) for name in source.namelist())
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(*edit))
    return edited.getvalue()


def test_cells_read_as_what_they_stand_for():
    rows = [["Staff list"], [], ["Name", "From", "Until"], [7, date(2031, 3, 4)], []]
    data = saved(
        book(Notes=[["Ask first"]], People=[*rows, ["علي", None, datetime(2031, 4, 3, 9)]])
    )
    assert read_xlsx(data, None).rows == {4: ["7", "2031-03-04"], 6: ["علي", "", "2031-04-03"]}


def test_a_merged_cell_holds_for_each_of_its_rows():
    made = book(People=[["Name", "Until"], ["Ada", date(2031, 3, 4)], ["Bo"], ["Cy"]])
    made["People"].merge_cells("B2:B3")
    rows = read_xlsx(saved(made), None).rows
    assert list(rows.values()) == [["Ada", "2031-03-04"], ["Bo", "2031-03-04"], ["Cy"]]


def test_a_formula_gives_its_saved_result_and_never_passes_for_empty():
    made = book(People=[["Name", "Groups"], ["Ada", "=1+1"]])
    assert read_xlsx(saved(made), None).rows[2] == ["Ada", NOT_CALCULATED]
    calculated = saved(made, (b"<f>1+1</f><v />", b"<f>1+1</f><v>2</v>"))
    assert read_xlsx(calculated, None).rows[2] == ["Ada", "2"]


def test_a_sheet_that_misstates_its_size_is_read_whole():
    data = saved(book(People=[["Name"], ["Ada"], ["Bo"]]), (b'ref="A1:A3"', b'ref="A1"'))
    assert len(read_xlsx(data, None).rows) == 2


def test_two_sheets_of_people_are_asked_about():
    made = book(Old=[["Name"], ["Ada"]], New=[["Name"], ["Bo"]], Hidden=[["Name"], ["Cy"]])
    made["Hidden"].sheet_state = "hidden"
    with pytest.raises(Question) as asked:
        read_xlsx(saved(made), None)
    assert list(asked.value.choices) == ["Old", "New"]
    assert read_xlsx(saved(made), "new").rows == {2: ["Bo"]}
    with pytest.raises(RosterError, match="The workbook has: Old, New"):
        read_xlsx(saved(made), "Other")


def test_a_workbook_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(RosterError, match="unpacks to more than"):
        read_xlsx(saved(book(People=[["Name"], ["Ada"]])), None)
