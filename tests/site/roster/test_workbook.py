import io
import zipfile
from datetime import date, datetime

import pytest
from openpyxl import Workbook

from edge_iris.site.roster import workbook
from edge_iris.site.roster.meanings import Glossary
from edge_iris.site.roster.questions import Question, RosterError
from edge_iris.site.roster.workbook import NOT_CALCULATED, read_workbook
from tests.site.roster.importing import roster


def read_xlsx(data, sheet):
    return read_workbook(data, sheet, Glossary())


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
    assert read_xlsx(data, None).rows == {
        4: ["7", "2031-03-04"],
        6: ["علي", "", "2031-04-03 09:00"],
    }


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
    assert list(asked.value.choices.items()) == [("Old", "1 row"), ("New", "1 row")]
    assert read_xlsx(saved(made), "new").rows == {2: ["Bo"]}
    with pytest.raises(RosterError, match="The workbook has: Old, New"):
        read_xlsx(saved(made), "Other")


def test_a_workbook_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(RosterError, match="unpacks to more than"):
        read_xlsx(saved(book(People=[["Name"], ["Ada"]])), None)


def test_hidden_rows_are_read_with_a_note():
    made = book(People=[["Name"], ["Ada"], ["Bo"], ["Cy"]])
    made["People"].row_dimensions[3].hidden = True
    read = roster(saved(made))
    assert [line.name for [line] in read.people] == ["Ada", "Bo", "Cy"]
    assert read.notes == ["Rows that the sheet hides are read too: 3."]


def test_an_error_never_passes_for_an_empty_cell():
    with pytest.raises(RosterError, match='"Until" holds #REF!'):
        roster(saved(book(People=[["Name", "Until"], ["Ada", "#REF!"]])))


def test_strict_xlsx_is_read():
    usual = b"schemas.openxmlformats.org/spreadsheetml/2006/main"
    data = saved(
        book(People=[["Name"], ["Ada"]]), (usual, b"purl.oclc.org/ooxml/spreadsheetml/main")
    )
    assert read_xlsx(data, None).rows == {2: ["Ada"]}


def test_only_cells_with_a_value_count_toward_the_size():
    made = book(People=[["Name"], ["Ada"]])
    made["People"]["XFD1048576"].number_format = "0.00"
    assert read_xlsx(saved(made), None).rows == {2: ["Ada"]}
    made["People"]["XFD1048576"] = "stray"
    with pytest.raises(RosterError, match="as far as row 1,048,576 and column 16,384"):
        read_xlsx(saved(made), None)


def test_ods_is_read_with_its_merged_and_hidden_rows():
    def text(words):
        paragraph = f"<text:p>{words}</text:p>"
        return f'<table:table-cell office:value-type="string">{paragraph}</table:table-cell>'

    day = 'office:value-type="date" office:date-value="2031-03-04" table:number-rows-spanned="2"'
    empty = '<table:table-cell table:number-columns-repeated="1024"/>'
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = f"""<office:document-content {spaces}><office:body><office:spreadsheet>
        <table:table table:name="People">
        <table:table-row>{text("Name")}{text("Until")}</table:table-row>
        <table:table-row>{text("Ada")}<table:table-cell {day}/></table:table-row>
        <table:table-row table:visibility="collapse">{text("Bo")}</table:table-row>
        <table:table-row table:number-rows-repeated="1048000">{empty}</table:table-row>
        </table:table></office:spreadsheet></office:body></office:document-content>"""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", content)
    table = read_xlsx(data.getvalue(), None)
    assert table.rows == {2: ["Ada", "2031-03-04"], 3: ["Bo", "2031-03-04"]}
    assert table.hidden == [3]
