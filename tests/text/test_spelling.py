import pytest

from platewise.text.cells import as_cell
from platewise.text.spelling import edit_distance, normalise


@pytest.mark.parametrize(
    ("typed", "text"),
    [(" ab-12 cd ", "AB12CD"), ("tö·l 42", "TÖL42"), ("京Ａ·１２３４５", "京A12345"), ("ঢাকা মেট্রো-গ ১২", "ঢাকামেট্রোগ১২")],
)
def test_normalise(typed, text):
    assert normalise(typed) == text


@pytest.mark.parametrize(
    ("a", "b", "distance"), [("", "AB", 2), ("AB12", "A12", 1), ("AB12", "BA12", 2), ("A", "A", 0)]
)
def test_edit_distance(a, b, distance):
    assert edit_distance(a, b) == edit_distance(b, a) == distance


@pytest.mark.parametrize(
    "text", ["=1+1", " @SUM(A1)", "-2+3", "+A1", "0123", "12E345", "12-34", "MAR12", "1DEC23", "TRUE"]
)
def test_cells_that_a_spreadsheet_would_change_are_guarded(text):
    assert as_cell(text) == f"'{text}"


@pytest.mark.parametrize("text", ["", "AB123CD", "MARK12", "photos/1.jpg", "京A12345"])
def test_other_cells_are_left_alone(text):
    assert as_cell(text) == text
