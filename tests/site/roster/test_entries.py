from datetime import date

import pytest

from edge_iris.protocol.rules import WeeklySpan
from edge_iris.site.roster import entries
from edge_iris.site.roster.entries import read_roster
from edge_iris.site.roster.questions import Answers, LastRows, Question, RosterError

CLEAN = "Name,Groups,Until\nZoë Ng,Staff,2031-03-25\n李 娜,Lab,\n"
PEOPLE = [("Zoë Ng", ("Staff",), date(2031, 3, 25)), ("李 娜", ("Lab",), None)]


def read(text, **answers):
    return read_roster(text if isinstance(text, bytes) else text.encode(), Answers(**answers))


def people(text, **answers):
    lines = (line for lines in read(text, **answers).people for line in lines)
    return [(line.name, line.groups, line.schedule.last_day) for line in lines]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("李", "Confidential - page 1 of 2\nName,Groups,Until\n李"),
        CLEAN.replace(",", " , "),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Names,,\nAs of 3/4/2031,,\n,,\n" + CLEAN,
        CLEAN.replace("\n", ",,\n\n,,,,\n"),
        CLEAN + "Name,Groups,Until\n" + "Zoë Ng,Staff,2031-03-25\n",
        CLEAN + "Total,2,\n",
        CLEAN.replace("Lab,", "Lab,N/A").replace("Zoë Ng", "Zoe\u0308\u00a0 Ng\u200b"),
        CLEAN.replace("Name,Groups,Until", "FULL_NAME,group(s),End Date"),
        "Expires,ID,Surname,First name,Group\n25.3.2031,7,Ng,Zoë,Staff\n,8,娜,李,Lab\n",
        "Name,Surname,Groups,Until\nZoë,Ng,Staff,3/25/31\n李,娜,Lab,\n",
        "Name,Surname,Groups,Until\nZoë Ng,Ng,Staff,3/25/31\n李 娜,李,Lab,\n",
        "Full name,Surname,Groups,Until\nZoë Ng,Ng,Staff,3/25/31\n李 娜,Li,Lab,\n",
        "First Name [Required],Last Name*,Groups,Until\nZoë,Ng,Staff,3/25/31\n李,娜,Lab,\n",
        CLEAN.replace("Ng", "Ng_x000D_").replace("李 娜", "李_x000D_娜"),
        CLEAN + "Confidential\n",
        CLEAN + "\nHR export - CONFIDENTIAL,,Page 1 of 1\nGenerated on 3 March 2031\n",
        CLEAN + "\n,Ask Kim before changing this\n",
    ],
)
def test_a_roster_reads_the_same_however_it_was_saved(text):
    assert people(text) == PEOPLE


def test_a_comma_in_a_single_column_is_part_of_the_name():
    assert people("Name\nNg, Ada\nBo\n") == [("Ng, Ada", (), None), ("Bo", (), None)]


@pytest.mark.parametrize(
    "text", ["Name;\nAda;\nBo;", "Name\nAda;\nBo;", "Name,\nAda,\nBo", "Name|\nAda|\nBo|"]
)
def test_a_separator_that_ends_the_lines_is_no_part_of_a_name(text):
    assert [name for name, _, _ in people(text)] == ["Ada", "Bo"]


def test_a_last_row_that_stands_apart_is_asked_about():
    text = CLEAN + "\nAcme Widgets\n"
    with pytest.raises(Question, match='row 5 on, "Acme Widgets" stands apart'):
        read(text)
    assert people(text, last_rows=LastRows.NOTES) == PEOPLE
    assert people(text, last_rows=LastRows.PEOPLE) == [*PEOPLE, ("Acme Widgets", (), None)]


@pytest.mark.parametrize("name", ["Jimmy Page", "Count Basie", "Ann Created", "Bo"])
def test_a_last_row_with_only_a_name_is_a_person(name):
    assert people(CLEAN + name) == [*PEOPLE, (name, (), None)]


def test_two_digit_years_of_the_last_century():
    assert people("Name,Until\nAda,31/12/98") == [("Ada", (), date(1998, 12, 31))]


@pytest.mark.parametrize(
    ("typed", "status"),
    [("Terminated", "revoked"), ("INACTIVE", "suspended"), ("On leave", "suspended")],
)
def test_the_statuses_of_hr_programs(typed, status):
    [[line]] = read(f"Name,Employment status\nAda,{typed}").people
    assert line.status == status


def test_lists_and_hours_in_one_cell():
    [[line]] = read('Name,Groups,Doors,Hours\nAda,"Staff\nLab","front; lab",Sat 9:00-12:00').people
    assert (line.groups, line.doors) == (("Lab", "Staff"), ("front", "lab"))
    assert line.schedule.hours == (WeeklySpan(5, 540, 720),)


def test_a_column_that_is_not_used_is_named():
    assert read("Name,Badge,Leaves\nAda,7,soon").notes == [
        "Columns that are not used: Badge, Leaves."
    ]


@pytest.mark.parametrize("encoding", ["cp1252", "mac-roman"])
def test_another_encoding_is_asked_about_and_never_guessed(encoding):
    data = "Name\nZoë Ng\n".encode(encoding)
    with pytest.raises(Question, match="not UTF-8") as asked:
        read(data)
    assert encoding in asked.value.choices
    assert people(data, encoding=encoding) == [("Zoë Ng", (), None)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("Ada,Staff\nBo,Lab", 'a column headed "Name"'),
        ("Name,Groups\n", "nobody under it"),
        ("Name,Until,Expires\nAda,,", '"Until" and "Expires" both mean'),
        ("Name,Groups\n,Staff", "Row 2: A name cannot be empty"),
        ("Name,Groups\nNg, Ada,Staff", 'Row 2: "Staff" stands under no heading'),
        ('Name,Groups\nAda,"Staff\nBo,Lab\n', "Row 2 is not valid CSV"),
        ("Name,Until\nAda,#REF!", 'Row 2: "Until" holds #REF!'),
        ("Name,Status\nAda,Active (on leave)", "Row 2: .* is not a status"),
        ("Name,Doors,Hours\nAda,lab,None", "Row 2: .* could mean never, or no limit"),
        ("Name,Floor\nAda,1\nADA,2", 'Row 3: "ADA" is also in row 2'),
        ("Name,Doors,E-mail\nAda,front,a@x\nAda,lab,b@x", 'row 2, with another "E-mail"'),
        ("Name,Doors,Groups\nAda,front,A\nAda,lab,B", "row 2, with other groups"),
        ("Name,Doors,Until\nAda,lab,2031-01-01\nAda,lab,", "row 2, with the same door"),
        ("Name\nAda\n-----", 'Row 3: "-----" is not a name'),
        ("Name,Until\nAda,47941", "Format its column as dates"),
        ("Name\nAda\x1b[2J", "not text"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "old .xls"),
        (b"PK\x03\x04cut short", "damaged"),
    ],
)
def test_a_bad_roster_is_refused_with_its_cause(text, message):
    with pytest.raises(RosterError, match=message):
        read(text)


def test_several_bad_rows_are_named_at_once_but_not_thousands():
    with pytest.raises(RosterError) as refused:
        read("Name,Until\n" + "".join(f"P{n},soon\n" for n in range(1000)))
    lines = str(refused.value).splitlines()
    assert [line.split(":")[0] for line in lines[1:-1]] == [f"Row {n}" for n in range(2, 12)]


def test_a_file_past_the_limit_is_refused():
    with pytest.raises(RosterError, match="larger than 20 MB"):
        read(bytes(entries.MAX_ROSTER_BYTES + 1))


def test_namesakes_in_two_departments_do_not_share_their_doors():
    with pytest.raises(RosterError, match='another "Department"'):
        read("Name,Department,Doors\nJo Kim,Sales,front\nJo Kim,IT,lab")
