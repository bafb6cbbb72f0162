from datetime import date

import pytest

from edge_iris.site.roster.changes import preview_roster
from edge_iris.site.roster.meanings import forget
from edge_iris.site.roster.questions import Question, RosterError
from tests.site.roster.importing import roster, take

GERMAN = "Mitarbeiter;Status;Austritt\nAda;ruhend;2061-03-25"


def test_unknown_words_are_asked_about_once(site):
    with pytest.raises(Question) as asked:
        take(site, GERMAN)
    assert "Mitarbeiter=Name" in asked.value.choices
    columns = ("mitarbeiter=name", "Austritt=Until")
    with pytest.raises(Question) as asked:
        take(site, GERMAN, columns=columns)
    assert "Status:ruhend=suspended" in asked.value.choices
    take(site, GERMAN, columns=columns, values=("Status:ruhend=Suspended",))
    take(site, GERMAN.replace("Ada", "Bo"))
    assert [(p.status, p.last_day) for p in site.people()] == [("suspended", date(2061, 3, 25))] * 2
    forget(site, "RUHEND")
    with pytest.raises(Question, match="not a status"):
        take(site, GERMAN)


def test_a_preview_remembers_nothing(site):
    preview_roster(site, roster("Wer\nAda", columns=("Wer=Name",)))
    assert site.settings.roster_meanings == ()


def test_what_is_ignored_changes_nothing(site):
    take(site, "Name,Until,Groups\nAda,2061-03-25,Staff")
    values = ("Until:TBD=ignore", "Groups:All=ignore", "Groups:R&D=Staff")
    text = 'Name,Until,Groups,Status\nAda,tbd,"All, R&D",Single'
    assert take(site, text, values=values, columns=("Status=ignore",)).changes == []


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ({"columns": ("Wer",)}, "HEADING=MEANING"),
        ({"columns": ("Wer=Shoe size",)}, "is not one of: Name"),
        ({"values": ("Status:x=gone",)}, 'cannot mean "gone"'),
        ({"values": ("Name:Ada=Bo",)}, "is not one of: Status"),
    ],
)
def test_a_meaning_that_makes_no_sense_is_refused(answers, message):
    with pytest.raises(RosterError, match=message):
        roster("Name\nAda", **answers)
