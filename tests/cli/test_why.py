"""`why` and `people --at`, as the manual gives them."""

from tests.cli.test_site_commands import run  # noqa: F401


def test_both_answer_for_one_time_in_words_and_in_json(run):  # noqa: F811
    run("allow s alice front --hours Mon-Fri")
    [saturday] = run("why s alice front --at 2091-06-09T12:00 --json").json
    assert saturday["admitted"] is False
    assert saturday["reason"].startswith("Outside allowed hours.")
    assert (
        '"front" admits alice on Mon 2091-06-04'
        in run("why s alice front --at 2091-06-04T12:00").out
    )
    listed = run("people s --door front --at 2091-06-09T12:00 --json").json
    assert [person["name"] for person in listed] == ["bob"]
    assert "0 people on Wed 2020-01-01" in run("people s --door front --at 2020-01-01T12:00").out
