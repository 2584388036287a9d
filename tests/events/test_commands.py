import csv
import io
import json
import time
from datetime import UTC, datetime, timedelta

import pytest

from platewise.cli import main
from platewise.errors import OptionError
from platewise.events.dispatcher import Dispatcher
from platewise.events.settings import DeliverySettings
from platewise.events.times import parse_time
from platewise.results import WatchMatch
from tests.events.samples import JPEG, NOON, event, texts, write_log


@pytest.fixture(autouse=True)
def in_dhaka():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "BST-6")
        time.tzset()
        yield
    time.tzset()


@pytest.fixture
def run(capsys):
    def run(*words, status=0):
        assert main(list(map(str, words))) == status
        return capsys.readouterr()

    return run


def test_the_table(log, run):
    listed = event(formatted="AB-123-CD", direction="left", watchlist=WatchMatch("AB123CD", "Flat 4"))
    write_log(log, [listed, event("", minute=1, confidence=0)])
    assert run("events", log).out.splitlines() == [
        "2026-03-01 18:01:00  (unreadable)  0.00  gate",
        "2026-03-01 18:00:00  AB-123-CD     0.90  gate  left  [listed: Flat 4]",
    ]


def test_the_table_says_when_it_is_cut_short_and_exports_are_whole(log, run):
    write_log(log, [event(minute=minute) for minute in range(60)])
    table = run("events", log)
    assert len(table.out.splitlines()) == 50 and "newest 50" in table.err
    assert len(run("events", "--log", log, "--json").out.splitlines()) == 60
    assert len(run("events", log, "--csv", "--limit", 7).out.splitlines()) == 8


def test_a_day_is_a_whole_local_day(log, run):
    write_log(log, [event("EARLY", minute=-1081), event("LATE", minute=359), event("NEXT", minute=360)])
    found = run("events", log, "--since", "2026-03-01", "--until", "2026-03-01", "--json").out
    assert json.loads(found)["text"] == "LATE"


def test_csv_cells_stay_text(log, run):
    write_log(log, [event("12E34", source="=1+1", watchlist=WatchMatch("12E34", "Flat 4, Van"))])
    [row] = csv.DictReader(io.StringIO(run("events", log, "--csv").out))
    assert (row["text"], row["source"], row["watchlist_label"], row["left"]) == (
        "'12E34",
        "'=1+1",
        "Flat 4, Van",
        "10.0",
    )


def test_crops_are_saved(log, run, tmp_path):
    write_log(log, [event(id="one", crop_jpeg=JPEG), event(), event("XY9", crop_jpeg=JPEG)])
    run("events", log, "--plate", "ab*", "--crops", tmp_path / "crops")
    assert {path.name: path.read_bytes() for path in (tmp_path / "crops").iterdir()} == {"one.jpg": JPEG}


def test_mistyped_names_are_pointed_out(log, run):
    assert "no such event log" in run("events", log, status=1).err and not log.exists()
    assert "no events from gaet; it has gate" in run("events", write_log(log, [event()]), "--source", "gaet").err


def test_erasing_reaches_the_outbox_of_runs_without_a_log(log, run, receiver):
    write_log(log, [event(), event("AB123C")])
    with Dispatcher(DeliverySettings(webhook=(receiver.url,))) as dispatcher:
        dispatcher.send(event())
    said = run("events", log, "--erase", "ab 123 cd")
    assert "erased 1 events" in said.out and "1 undelivered" in said.out and "one character off" in said.err
    assert texts(log) == ["AB123C"]
    assert "empty" in run("events", "--outbox").out


def test_erasing_is_not_narrowed_by_search_options(log, run):
    run("events", write_log(log, [event()]), "--erase", "AB123CD", "--until", "2020-01-01", status=2)
    assert texts(log) == ["AB123CD"]


def test_the_outbox_can_be_seen_and_discarded(log, run, receiver):
    write_log(log, [event(), event()], webhook=(receiver.url,))
    count, name = run("events", log, "--outbox").out.split()
    assert count == "2"
    assert "empty" in run("events", log, "--discard", name).out
    assert len(texts(log)) == 2


def test_times():
    assert parse_time("2026-03-01 18:00") == parse_time("2026-03-01t12:00z") == NOON
    assert abs(datetime.now(UTC) - parse_time("1.5H") - timedelta(minutes=90)) < timedelta(seconds=30)
    assert parse_time("Yesterday", end=True) == parse_time("today")
    for typed in ("01/02/2026", "soon", "99999999999d", "0001-01-01"):
        with pytest.raises(OptionError, match="write 2026-03-01"):
            parse_time(typed)


class TestVisits:
    @pytest.fixture
    def visits(self, log, run):
        def visits(passages, *options):
            write_log(log, [event(text, source=source, minute=minute) for text, source, minute in passages])
            out = run("visits", log, "--entry", "in", "--exit", "out", "--json", *options).out
            return [json.loads(line) for line in out.splitlines()]

        return visits

    @pytest.mark.parametrize(
        ("passages", "expected"),
        [
            ([("KO1", "out", 30), ("K01", "in", 0)], [("left", 1800)]),
            ([("A1", "in", 0), ("A1", "in", 0.5), ("A1", "out", 9), ("A1", "out", 9.5)], [("left", 540)]),
            ([("A1", "in", 0), ("A1", "out", 0.5)], [("left", 30)]),
            ([("A1", "in", 0), ("A1", "in", 60), ("A1", "out", 61)], [("exit missed", None), ("left", 60)]),
            ([("A1", "out", 0), ("A1", "yard", 5), ("", "in", 6)], [("entry missed", None)]),
            ([("A1", "in", 0), ("B2", "in", 1), ("B2", "out", 2), ("A1", "out", 3)], [("left", 60), ("left", 180)]),
        ],
    )
    def test_pairing(self, visits, passages, expected):
        assert [(visit["status"], visit["seconds"]) for visit in visits(passages)] == expected

    def test_who_is_inside_includes_those_who_came_before_the_period(self, visits):
        [inside] = visits([("A1", "in", 0), ("B2", "in", 1), ("B2", "out", 5)], "--inside", "--since", "1h")
        assert inside["text"] == "A1"
        assert inside["seconds"] == pytest.approx(time.time() - NOON.timestamp(), abs=30)

    def test_a_misread_exit_is_paired_on_request_if_only_one_plate_fits(self, visits):
        entries = [("AB123", "in", 0), ("XY771", "in", 1), ("XY772", "in", 2)]
        found = visits([*entries, ("AB128", "out", 5), ("XY773", "out", 6)], "--near")
        assert [visit["status"] for visit in found] == ["left", "entry missed", "inside", "inside"]

    @pytest.mark.parametrize("typed", ["ab-123", "AB*", "?B1?3"])
    def test_a_plate_is_typed_as_in_a_search(self, visits, typed):
        found = visits([("AB123", "in", 0), ("XY771", "in", 1)], "--plate", typed)
        assert [visit["text"] for visit in found] == ["AB123"]

    def test_one_camera_by_direction(self, log, run):
        write_log(log, [event(direction="down"), event(minute=5), event(minute=90, direction="up")])
        table = run("visits", log, "--entry-direction", "down", "--exit-direction", "up").out.splitlines()
        assert table[1:] == ["AB123CD       2026-03-01 18:00:00  2026-03-01 19:30:00    1:30:00  left"]
        [row] = csv.DictReader(
            io.StringIO(run("visits", log, "--entry-direction=down", "--exit-direction=up", "--csv").out)
        )
        assert (row["seconds"], row["exit_time"]) == ("5400.0", "2026-03-01T19:30:00.000+06:00")

    @pytest.mark.parametrize("options", [[], ["--entry", "gate"], ["--entry", "gate", "--exit", "gate"]])
    def test_the_two_ways_must_differ(self, log, run, options):
        assert "must differ" in run("visits", write_log(log, [event()]), *options, status=2).err
