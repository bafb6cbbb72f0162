from datetime import date

from edge_iris.site.people import editing


def test_questions_then_preview_then_import(clerk, site):
    roster = [("staff.csv", "Name;Until\nZoë;03/04/2031".encode("cp1252"))]
    assert "not UTF-8" in clerk.send("/roster", roster)
    assert "3 Apr 2031 day-first 4 Mar 2031" in clerk.send("/roster/answer", choice="cp1252")
    assert "one of the answers" in clerk.refused("/roster/answer", choice="either")
    assert "Zoë New Valid until 2031-03-04" in clerk.send("/roster/answer", choice="month-first")
    assert site.people() == []
    assert "1 added" in clerk.send("/roster/import", token=clerk.value("token"))
    assert site.person("Zoë").last_day == date(2031, 3, 4)
    clerk.send("/roster/export")
    assert "Nothing to change" in clerk.send("/roster", [("again.csv", clerk.saved())])


def test_a_preview_that_has_gone_stale_is_shown_again(clerk, site):
    clerk.send("/roster", [("staff.csv", b"Name,Groups\nAda,Staff\nBo,Staff")])
    editing.add_person(site, "Ada")
    page = clerk.send("/roster/import", token=clerk.value("token"))
    assert "nothing was imported" in page
    assert "1 to add 1 to change" in page
    assert "Drop a roster" in clerk.send("/roster/cancel")
    assert site.groups() == []


def test_a_refusal_names_the_row_and_no_command(clerk):
    message = clerk.refused("/roster", [("staff.csv", b"Name,Doors\nAda,front")])
    assert message == 'Nothing was imported.\nRow 2: The site has no door called "front".'


def test_the_preview_shows_the_answers_that_it_would_remember(clerk):
    clerk.send("/roster", [("staff.csv", b"Name,Status\nAda,Urlaub")])
    page = clerk.send("/roster/answer", choice="Status:Urlaub=suspended")
    assert '"Urlaub" under Status means suspended.' in page


def test_the_page_warns_that_an_empty_card_cell_takes_the_card(clerk):
    assert "Card number 12:3456 means no card" in clerk.send("/roster/cancel")


def test_the_overview_names_leavers_until_the_question_is_answered_and_applied(clerk, site):
    editing.add_person(site, "Ada")
    question = clerk.send("/roster", [("staff.csv", b"Name,Status\nAda,Probation")])
    assert "What does it mean? They may enter" in question
    assert "they keep their access: Ada." in clerk.open("/")
    clerk.send("/roster/value", under="Status", text="Probation", means="active")
    assert "Apply the changes" in clerk.open("/roster")
    clerk.send("/roster/import", token=clerk.value("token"))
    assert "keep their access" not in clerk.open("/")
    assert site.person("Ada").status == "active"


def test_the_desk_dismisses_only_the_leavers_that_it_showed(clerk, site):
    for name in ("Ada", "Bo"):
        editing.add_person(site, name)
    clerk.refused("/roster", [("staff.csv", b"Name,Status,Doors\nAda,Left,attic")])
    assert "They have not left" in clerk.open("/roster")
    shown = clerk.value("up_to")
    clerk.refused("/roster", [("staff.csv", b"Name,Status,Doors\nBo,Left,attic")])
    assert "warning about 1 person" in clerk.send("/roster/dismiss", up_to=shown)
    assert "they keep their access: Bo." in clerk.open("/")
