import pytest

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.names import clean_door_name, clean_name, name_key, printable


@pytest.mark.parametrize(
    "name",
    ["José", "李 明", "علی\u200cمحمد", "ക്\u200d", "葛\U000e0100", "O'Brien, J.", "=1+1", "[red]x"],
)
def test_names_in_any_script_survive(name):
    assert clean_name(name) == name


@pytest.mark.parametrize(
    "unseen", "\u200b\u200c\u200d\u200e\u2060\ufeff\u00ad\ufe0f\u3164\U000e0041"
)
def test_what_cannot_be_seen_makes_no_new_name(unseen):
    typed = f"{unseen}Zoe{unseen}\u0308 {unseen} Lee{unseen}"
    assert clean_name(typed) == "Zoë Lee"
    assert name_key(typed) == name_key("Zoë Lee")


def test_a_name_is_the_same_with_and_without_its_joiners():
    assert name_key("علی\u200cرضا") == name_key("علیرضا")  # noqa: RUF001


def test_spellings_of_one_name_share_a_key():
    assert clean_name("  Jose\u0301\u00a0 García ") == "José García"
    assert name_key("JOSE\u0301  garcía") == name_key("José García") != name_key("Jose Garcia")
    assert name_key("O\u2019Brien") == name_key("o'brien")


@pytest.mark.parametrize(
    "name", ["", "  ", "\u200b \u3164", "a\x1b[2J", "a\u202eb", "a\udcff", "x" * 201]
)
def test_what_is_not_a_name_is_refused(name):
    with pytest.raises(EdgeIrisError):
        clean_name(name)


@pytest.mark.parametrize("name", ["..", "a/b", "a\\b", "C:", "NUL", "-x", "x" * 41])
def test_a_door_name_must_be_safe_as_a_file_name(name):
    with pytest.raises(EdgeIrisError, match="cannot name a door"):
        clean_door_name(name)


def test_printable_disarms_escape_codes_and_line_breaks():
    assert printable("é\x1b[2J\n\u202e") == r"é\x1b[2J\n\u202e"


def test_a_cyrillic_or_greek_letter_among_latin_ones_makes_no_second_name():
    assert name_key("B\u043eb \u039aim") == name_key("Bob Kim")
    assert name_key("\u0412\u0435\u0440\u0430") != name_key("Bepa")
