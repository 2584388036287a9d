"""Removing records: those of one plate on request, and old ones by age."""

from collections.abc import Collection
from typing import NamedTuple

from platewise.errors import OptionError
from platewise.events.database import Database, milliseconds
from platewise.events.keys import plate_key
from platewise.events.log import remove, spend_id

_DAY_MS = 24 * 3600 * 1000
_PRUNE_BATCH = 500  # small enough that cameras never wait long for their turn to write


class Erased(NamedTuple):
    event_ids: set[str]
    events: int
    undelivered: int


def erase_plate(database: Database, plate: str) -> Erased:
    """Remove every event, crop and undelivered message that names the plate, and all traces of them in the file."""
    key = plate_key(plate)
    if not key or "*" in plate or "?" in key:
        raise OptionError(f"erasing takes one whole plate, without wildcards, not {plate!r}")
    with database.writing() as sql:
        sql.create_function("plate_key", 1, plate_key, deterministic=True)
        rows = sql.execute(
            """SELECT id FROM events WHERE key = :key OR listed = :key
                   OR (corrected_from IS NOT NULL AND plate_key(corrected_from) = :key)
               UNION SELECT id FROM outbox WHERE key = :key OR listed = :key""",
            {"key": key},
        ).fetchall()
        event_ids = {event_id for (event_id,) in rows}
        events = remove(sql, event_ids)
        waiting = [[number] for number, id_ in sql.execute("SELECT number, id FROM outbox") if id_ in event_ids]
        sql.executemany("DELETE FROM outbox WHERE number = ?", waiting)
        for event_id in event_ids:
            spend_id(sql, event_id)  # or a repeated delivery, or the end of its track, would bring it back
    database.scrub()
    return Erased(event_ids, events, len(waiting))


def prune_log(database: Database, keep_days: float) -> None:
    """Remove the events that ended more than `keep_days` ago, with their crops."""
    cutoff = _cutoff(keep_days)
    old = f"SELECT id FROM events WHERE first_ms < :cutoff AND last_ms < :cutoff LIMIT {_PRUNE_BATCH}"
    removed = _PRUNE_BATCH
    while removed == _PRUNE_BATCH:
        with database.writing() as sql:
            removed = remove(sql, [event_id for (event_id,) in sql.execute(old, {"cutoff": cutoff})])
    with database.writing() as sql:
        sql.execute("DELETE FROM spent_ids WHERE time_ms < ?", [cutoff])
    database.configure("wal_checkpoint(TRUNCATE)")


def prune_outbox(database: Database, keep_days: float, receivers: Collection[str]) -> int:
    """Give up on the messages that have waited for more than `keep_days`, and count them."""
    cutoff = _cutoff(keep_days)
    with database.writing() as sql:
        delete = "DELETE FROM outbox WHERE receiver = ? AND queued_ms < ?"
        return sum(sql.execute(delete, [receiver, cutoff]).rowcount for receiver in receivers)


def _cutoff(keep_days: float) -> float:
    return milliseconds() - keep_days * _DAY_MS
