"""lockdown, holiday and card, as the manual gives them."""

from datetime import date

from edge_iris.protocol.card_number import Card
from tests.cli.test_site_commands import exported, run  # noqa: F401


def test_each_reaches_the_bundle_and_is_taken_back(run):  # noqa: F811
    assert 'alice, bob lose "front"' in run("lockdown s").out
    assert run("doors s --json").json[0]["lockdown"]
    assert "Lockdown not confirmed: front" in run("status s").out
    run("holiday add s 2099-12-24 --until 2099-12-25 --name Christmas")
    run("card s alice 12:3456")
    ran = run("export s front --out front.bundle")
    assert "no card number: bob" in ran.out + ran.err
    bundle = exported(run)
    assert bundle.terms.lockdown
    assert bundle.terms.calendar.holidays == (date(2099, 12, 24), date(2099, 12, 25))
    assert [person.card for person in bundle.owners] == [Card(12, 3456), None]

    run("lockdown s front --off")
    run("holiday add s 2099-12-25 --until 2099-12-31 --name Stocktaking")
    run("holiday remove s --name stocktaking")
    run("holiday remove s 2099-12-24")
    run("card s alice --remove")
    assert run("holiday list s --json").json == [
        {"first_day": "2099-12-25", "last_day": "2099-12-25", "name": "Christmas"}
    ]
    bundle = exported(run)
    assert (bundle.terms.lockdown, bundle.owners[0].card) == (False, None)


def test_holidays_do_not_cut_up_the_report_of_a_restore(run):  # noqa: F811
    run("allow s alice front --hours 'Mon-Fri 08:00-18:00'")
    run("holiday add s 2091-06-04")
    run("backup s --out saved")
    assert 'alice gains "front" Mon-Fri 08:00-18:00.' in run("restore saved new").out
