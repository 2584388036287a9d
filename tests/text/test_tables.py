import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from platewise.errors import DataError
from platewise.text.cells import as_cell
from platewise.text.tables import PLATE_HEADINGS, SEPARATORS, parse_table, read_table

COLUMNS = {"plate": PLATE_HEADINGS, "note": ["comment"]}


def parse(text, bare=("plate", "note")):
    return parse_table(
        text.encode() if isinstance(text, str) else text, "t.csv", COLUMNS, required=["plate"], bare=bare
    )


@pytest.mark.parametrize(
    "text",
    [
        'plate,note\nAB1,"red, old"\nCD2,\n',
        "\ufeffPLATE;Comment\r\nAB1;red, old\r\nCD2\r\n",
        "sep=;\nplate;note\nAB1;red, old\nCD2;",
        "Cars to watch, 2027\t\t\n\t\t\n\tNote\tLicence plate:\n\tred, old\t AB1 \n\n\t\tCD2\n",
        'id, number_plate, note\r1, AB1, "red, old"\r2, CD2, \r',
        "# ours\nplate|note\nAB1|red, old\n# gone: EF3\nplate|note\nCD2|",
        "AB1;red, old\nCD2;\n",
        ";AB1;red, old\n;CD2;\n",
    ],
)
def test_tables_as_people_save_them(text):
    assert [row.cells for row in parse(text)] == [{"plate": "AB1", "note": "red, old"}, {"plate": "CD2", "note": ""}]


def test_rows_know_their_first_line_and_their_surplus():
    rows = parse('plate,note\n\nAB1,"two\nlines"\nCD2,red,old\n')
    assert [(row.line, row.surplus) for row in rows] == [(3, ()), (5, ("old",))]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("name,colour\nx,y", "t.csv: no header row names the columns plate"),
        ("plate,registration\nA,B", "t.csv:1: two columns"),
        ('plate\nAB1\n"CD2\nEF3', "t.csv:3: .* quotation marks"),
        ("plate\nMÜ1".encode("cp1252"), "t.csv:2: not UTF-8"),
        ("plate\nAB1".encode("utf-16"), "t.csv:1: not UTF-8"),
        ("plate\nAB1".encode("utf-16-le"), "t.csv:1: not UTF-8"),
    ],
)
def test_refusals_name_the_cause(text, problem):
    with pytest.raises(DataError, match=problem):
        parse(text, bare=())


def test_a_missing_file(tmp_path):
    with pytest.raises(DataError, match=r"gone\.csv: No such file"):
        read_table(tmp_path / "gone.csv", COLUMNS, required=["plate"])


@given(st.lists(st.text("A01=E+'\",;\t|\n", min_size=1).map(str.strip).filter(bool)), st.sampled_from(SEPARATORS))
def test_what_we_write_for_spreadsheets_reads_back(notes, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([["plate", "note"], *(["AB1", as_cell(note)] for note in notes)])
    assert [row.cells["note"] for row in parse(text.getvalue())] == notes


@given(st.binary() | st.text('plate,;"\n\r\t #'))
def test_anything_gives_rows_or_a_data_error(data):
    try:
        assert all(row.cells.keys() == COLUMNS.keys() for row in parse(data))
    except DataError as error:
        assert str(error).startswith("t.csv")
