"""Writing the event log: one row per vehicle, which its messages and corrections update."""

import json
from collections.abc import Iterable
from dataclasses import replace
from sqlite3 import Connection
from typing import Any

from platewise.events import key_blocks
from platewise.events.database import milliseconds
from platewise.events.keys import plate_key
from platewise.results import Event, Message, SourceStatus

_TYPE_BITS = {"seen": 1, "ended": 2}


def record(sql: Connection, message: Message) -> bool:
    """Add a message to the log. False, and no change, if its id and type have come before or were erased."""
    if isinstance(message, SourceStatus):
        return spend_id(sql, message.id)
    if sql.execute("SELECT 1 FROM spent_ids WHERE id = ?", [message.id]).fetchone():
        return False
    bit = _TYPE_BITS[message.type]
    known = sql.execute("SELECT types, corrected_from, json FROM events WHERE id = ?", [message.id]).fetchone()
    if known is None:
        _store(sql, message, bit, None)
        return True
    types, corrected_from, stored = known
    if types & bit:
        return False
    earlier = Event.from_dict(json.loads(stored))
    if message.type == "seen":  # it was overtaken by its `ended`, which knows more
        latest = replace(earlier, crop_jpeg=None if crop_of(sql, message.id) else message.crop_jpeg)
    elif corrected_from is not None:  # a person has checked this text against this crop
        latest = replace(_with_text(message, earlier.text), watchlist=earlier.watchlist, crop_jpeg=None)
    else:
        latest = message
    _store(sql, latest, types | bit, corrected_from)
    return True


def correct(sql: Connection, corrected: Event) -> None:
    """Give a logged event the text and watch list mark of `corrected`, and remember what was first read."""
    known = sql.execute(
        "SELECT types, coalesce(corrected_from, text), json FROM events WHERE id = ?", [corrected.id]
    ).fetchone()
    if known:
        types, first_read, stored = known
        event = _with_text(Event.from_dict(json.loads(stored)), corrected.text)
        _store(sql, replace(event, watchlist=corrected.watchlist), types, first_read)


def remove(sql: Connection, event_ids: Iterable[str]) -> int:
    """Delete events with their crops, and count those that were there."""
    delete = "DELETE FROM events WHERE id = ? RETURNING number"
    numbers = [number for event_id in event_ids for (number,) in sql.execute(delete, [event_id])]
    key_blocks.refresh(sql, numbers)
    return len(numbers)


def crop_of(sql: Connection, event_id: str) -> bytes | None:
    found = sql.execute("SELECT jpeg FROM events JOIN crops USING (number) WHERE id = ?", [event_id]).fetchone()
    return found[0] if found else None


def spend_id(sql: Connection, message_id: str) -> bool:
    """Have later messages with this id passed over. False if they are already."""
    return sql.execute("INSERT OR IGNORE INTO spent_ids VALUES (?, ?)", [message_id, milliseconds()]).rowcount == 1


def listed_key(event: Event) -> str | None:
    return plate_key(event.watchlist.plate) if event.watchlist else None


def row_of(event: Event, revision: int, types: int, corrected_from: str | None) -> dict[str, Any]:
    return {
        "id": event.id,
        "revision": revision,
        "types": types,
        "first_ms": milliseconds(event.first_time),
        "last_ms": milliseconds(event.last_time),
        "source": event.source,
        "text": event.text,
        "key": plate_key(event.text),
        "direction": event.direction,
        "listed": listed_key(event),
        "corrected_from": corrected_from,
        "json": json.dumps(event.to_dict(), ensure_ascii=False, separators=(",", ":")),
    }


def _with_text(event: Event, text: str) -> Event:
    return event if text == event.text else replace(event, text=text, formatted=text, region=None)


def _store(sql: Connection, event: Event, types: int, corrected_from: str | None) -> None:
    [(revision,)] = sql.execute("UPDATE clock SET revision = revision + 1 RETURNING revision")
    row = row_of(event, revision, types, corrected_from)
    columns, values = ", ".join(row), ", ".join(f":{column}" for column in row)
    if known := sql.execute("SELECT number, key FROM events WHERE id = ?", [event.id]).fetchone():
        number, earlier_key = known
        sql.execute(f"UPDATE events SET ({columns}) = ({values}) WHERE id = :id", row)
        key_blocks.refresh(sql, [number] if row["key"] != earlier_key else [])
    else:
        [(number,)] = sql.execute(f"INSERT INTO events ({columns}) VALUES ({values}) RETURNING number", row)
        key_blocks.add(sql, number, row["key"])
    if event.crop_jpeg:
        sql.execute("REPLACE INTO crops VALUES (?, ?)", [number, event.crop_jpeg])
