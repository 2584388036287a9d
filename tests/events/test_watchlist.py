import pytest

from platewise.errors import DataError
from platewise.events.dispatcher import Dispatcher
from platewise.events.settings import DeliverySettings
from platewise.events.watchlist import Watchlist
from platewise.results import WatchMatch
from tests.events.samples import event, logged


@pytest.fixture
def listing(tmp_path):
    def listing(text, **options):
        (tmp_path / "list.csv").write_bytes(text.encode())
        return Watchlist(tmp_path / "list.csv", **options)

    return listing


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("AB123CD", ""),
        ("# residents\n\n  ab-123 cd  \nXY99\n", ""),
        ("ab 123 cd  # Flat 4\n", "Flat 4"),
        ("AB–123·CD,Flat 4\r\nXY99,Van\r\n", "Flat 4"),
        ("\ufeffResidents;;\n\nName;Flat;Licence Plate\nFlat 4;4;Ab 123 Cd\n;;\n", "Flat 4"),
        ("Owner\tNotes\tReg no.\nFlat 4\tblue van\tAB123CD\n", "Flat 4"),
    ],
)
def test_lists_as_people_type_them(listing, text, label, caplog):
    assert listing(text).match("AB123CD") == WatchMatch("AB123CD", label, "exact")
    assert not caplog.text


@pytest.mark.parametrize(
    ("read", "by_default", "if_near"),
    [
        ("K01I234", "exact", "exact"),
        ("KOI1284", None, "near"),
        ("XOI1234", None, "near"),
        ("KOI123", None, "near"),
        ("AKOI1234", None, "near"),
        ("KOI1243", None, None),
        ("AB13", None, None),
        ("", None, None),
    ],
)
def test_near_matches_are_opt_in(listing, read, by_default, if_near):
    for near, expected in ((False, by_default), (True, if_near)):
        match = listing("KO-I1234\nAB12\n", near=near).match(read)
        assert (match and match.match) == expected


def test_an_exact_match_beats_an_earlier_near_one(listing):
    assert listing("AB123CE,Van\nAB123CD,Flat 4\n", near=True).match("AB123CD").label == "Flat 4"


def test_the_file_is_read_again_when_it_changes(listing, tmp_path):
    watchlist = listing("AB123CD\n")
    (tmp_path / "draft").write_text("XY987ZW\n")
    (tmp_path / "draft").replace(tmp_path / "list.csv")
    assert (watchlist.match("AB123CD"), watchlist.match("XY987ZW").plate) == (None, "XY987ZW")
    (tmp_path / "list.csv").write_text("")
    assert watchlist.match("XY987ZW") is None


def test_a_list_that_breaks_opens_no_gate_until_it_is_mended(listing, tmp_path, caplog):
    watchlist = listing("AB123CD\n")
    (tmp_path / "list.csv").unlink()
    assert [watchlist.match("AB123CD") for _ in range(2)] == [None, None]
    assert caplog.text.count("no plate matches") == 1
    (tmp_path / "list.csv").write_text("AB123CD\n")
    assert watchlist.match("AB123CD")


def test_a_missing_list_is_refused_at_the_start(tmp_path):
    with pytest.raises(DataError, match=r"none\.txt"):
        Watchlist(tmp_path / "none.txt")


@pytest.mark.parametrize(
    ("row", "warning"),
    [
        ("1.2E+35", "turned the plate into the number"),
        ("XY*", "wildcard"),
        ("---", "no plate"),
        ("XY99 Flat 4", "put a comma before a name"),
        ("XY99,CD456EF", "start a line with each plate"),
    ],
)
def test_a_doubtful_row_is_named_and_spoils_no_other(listing, row, warning, caplog):
    watchlist = listing(f"AB123CD\n{row}\n")
    assert watchlist.match("AB123CD")
    assert not any(map(watchlist.match, ["", "XY", "12E35"]))
    assert "list.csv:2: " in caplog.text and warning in caplog.text


def test_the_mark_reaches_the_caller_and_the_log(tmp_path, log):
    (tmp_path / "list.txt").write_text("ab 123 cd, Flat 4\n")
    with Dispatcher(DeliverySettings(log=log, watchlist=tmp_path / "list.txt")) as dispatcher:
        assert dispatcher.send(event("AB123CD")).watchlist.label == "Flat 4"
        assert dispatcher.send(event("XY99", watchlist=WatchMatch("XY99"))).watchlist is None
    assert [fields["watchlist"]["label"] for fields in logged(log, listed=True)] == ["Flat 4"]


def test_a_list_without_plates_gets_a_warning(tmp_path, caplog):
    (tmp_path / "list.csv").write_text("plate,owner\n")
    assert Watchlist(tmp_path / "list.csv").match("AB123CD") is None
    assert "list.csv: it lists no plate" in caplog.text
