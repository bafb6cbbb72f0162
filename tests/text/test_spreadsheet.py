import pytest

from edge_iris.text.spreadsheet import as_cell, from_cell


@pytest.mark.parametrize("sign", "=+-@\uff1d\uff0b\uff0d\uff20")
@pytest.mark.parametrize("before", ["", " ", "\t", "\r", "'"])
def test_whatever_could_start_a_formula_is_made_text_and_comes_back(before, sign):
    text = f"{before}{sign}SUM(A1)"
    assert as_cell(text) == f"'{text}"
    assert from_cell(as_cell(text)) == text


@pytest.mark.parametrize("text", ["", "Anne-Marie", "'t Hooft", "a=b"])
def test_other_text_is_left_alone(text):
    assert as_cell(text) == from_cell(text) == text
