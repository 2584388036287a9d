import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from platewise.errors import DataError, OptionError
from platewise.events import dispatcher as dispatching
from platewise.events.database import Database, default_database
from platewise.events.dispatcher import Dispatcher
from platewise.events.log import correct, crop_of
from platewise.events.settings import DeliverySettings
from platewise.results import SourceStatus
from tests.events.samples import JPEG, event, eventually, logged, texts, write_log

SEEN = event("AB123C", crop_jpeg=JPEG)
ENDED = replace(SEEN, type="ended", text="AB123CD", direction="left", frames=40, crop_jpeg=None)


def crop(log):
    with Database(log) as database, database.reading() as sql:
        return crop_of(sql, SEEN.id)


@pytest.mark.parametrize("messages", [(SEEN, ENDED), (ENDED, SEEN), (SEEN, ENDED, SEEN)])
def test_the_end_of_a_track_updates_its_event_in_any_order(log, messages):
    write_log(log, messages)
    assert logged(log) == [ENDED.to_dict() | {"corrected_from": None}]
    assert texts(log, plate="AB123C") == []
    assert crop(log) == JPEG


@pytest.mark.parametrize("step", [1, -1])
def test_the_later_crop_is_kept(log, step):
    write_log(log, [SEEN, replace(ENDED, crop_jpeg=b"better")][::step])
    assert crop(log) == b"better"


def test_each_id_and_type_counts_once(log):
    down = SourceStatus("source_down", "gate")
    with Dispatcher(DeliverySettings(log=log)) as dispatcher:
        assert [dispatcher.accept([message]) for message in (SEEN, SEEN, ENDED, ENDED, down, down)] == [1, 0] * 3


def test_a_correction_outlasts_the_end_of_its_track(log):
    write_log(log, [SEEN])
    with Database(log) as database, database.writing() as sql:
        correct(sql, replace(SEEN, text="XY9"))
        correct(sql, replace(SEEN, text="XY99"))
    write_log(log, [ENDED])
    [fields] = logged(log, plate="XY99")
    assert (fields["corrected_from"], fields["direction"]) == ("AB123C", "left")


def test_only_its_owner_can_read_the_log(log):
    with Dispatcher(DeliverySettings(log=log)) as dispatcher:
        dispatcher.send(SEEN)
        assert {path.stat().st_mode & 0o777 for path in log.parent.glob("events.db*")} == {0o600}


def test_many_writers_can_start_one_log_at_once(log):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: write_log(log, [event(f"AB{number}")]), range(8)))
    assert len(texts(log)) == 8


def test_without_outputs_nothing_is_stored():
    with Dispatcher(DeliverySettings()) as dispatcher:
        assert dispatcher.send(SEEN) == SEEN
    assert not default_database().exists()


def test_a_newer_format_is_refused(log):
    with closing(sqlite3.connect(write_log(log, []))) as sql:
        sql.execute("PRAGMA user_version = 2")
    with pytest.raises(DataError, match=r"events\.db: has format 2"):
        Database(log)


def test_other_files_are_refused_and_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("Not a database, though long enough to have a header. " * 4)
    with closing(sqlite3.connect(tmp_path / "other.db")) as sql:
        sql.execute("CREATE TABLE recipes (name)")
    for name, cause in (("notes.txt", "not a database"), ("other.db", "not an event log")):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(DataError, match=f"{name}: .*{cause}"):
            write_log(tmp_path / name, [SEEN])
        assert (tmp_path / name).read_bytes() == before


def test_events_wait_in_memory_while_the_log_is_locked(log, monkeypatch, caplog):
    monkeypatch.setattr(dispatching, "WRITE_PATIENCE_SECONDS", 0.02)
    with Dispatcher(DeliverySettings(log=log)) as dispatcher:
        with Database(log) as other, other.writing():
            dispatcher.send(event("A1"))
            dispatcher.send(event("B2", minute=1))
        eventually(lambda: texts(log) == ["B2", "A1"])
    assert caplog.text.count("held in memory") == 1


def test_events_that_could_never_be_written_are_an_error(log, monkeypatch):
    monkeypatch.setattr(dispatching, "WRITE_PATIENCE_SECONDS", 0.02)
    monkeypatch.setattr(dispatching, "CLOSE_PATIENCE_SECONDS", 0.02)
    dispatcher = Dispatcher(DeliverySettings(log=log)).__enter__()
    with Database(log) as other, other.writing(), pytest.raises(DataError, match="1 messages are lost"):
        dispatcher.send(SEEN)
        dispatcher.__exit__()


def test_keep_days_prunes_events_and_crops(log):
    now = datetime.now(UTC)
    old = [event("OLD1", at=now - timedelta(days=8), crop_jpeg=JPEG) for _ in range(1200)]
    parked = event("PARKED", at=now - timedelta(days=8), last_time=now)
    write_log(log, [*old, parked, event("NEW1", at=now - timedelta(days=6))])
    write_log(log, [], keep_days=7)
    assert texts(log) == ["NEW1", "PARKED"]
    assert JPEG not in log.read_bytes() and b"OLD1" not in log.read_bytes()


def test_a_long_run_keeps_pruning(log, monkeypatch):
    monkeypatch.setattr(dispatching, "WRITE_PATIENCE_SECONDS", 0.05)
    monkeypatch.setattr(dispatching, "PRUNE_EVERY_SECONDS", 0.1)
    with Dispatcher(DeliverySettings(log=log, keep_days=1)) as dispatcher:
        assert dispatcher.accept([event(at=datetime.now(UTC) - timedelta(days=2))]) == 1
        eventually(lambda: texts(log) == [])


@pytest.mark.parametrize("days", [0, -1, float("nan")])
def test_keep_days_must_be_positive(days):
    with pytest.raises(OptionError, match="--keep-days"):
        DeliverySettings(keep_days=days)
