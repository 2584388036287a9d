"""Messages that wait, on disk, for their receivers."""

import json
from collections.abc import Iterable
from sqlite3 import Connection
from typing import NamedTuple

from platewise.events.database import milliseconds
from platewise.events.keys import plate_key
from platewise.events.log import listed_key
from platewise.results import Event, Message, message_from_dict


class Parcel(NamedTuple):
    number: int
    refusals: int
    message: Message


def enqueue(sql: Connection, message: Message, receivers: Iterable[str]) -> None:
    key, listed = (plate_key(message.text), listed_key(message)) if isinstance(message, Event) else (None, None)
    text = json.dumps(message.to_dict(crop=True), ensure_ascii=False)
    sql.executemany(
        "INSERT INTO outbox (receiver, id, key, listed, queued_ms, json) VALUES (?, ?, ?, ?, ?, ?)",
        [(receiver, message.id, key, listed, milliseconds(), text) for receiver in receivers],
    )


def next_parcel(sql: Connection, receiver: str) -> Parcel | None:
    """The oldest message that has not been set aside; failing that, one whose time has come again."""
    due = "SELECT number, refusals, json FROM outbox WHERE receiver = ? AND due_ms <= ? ORDER BY due_ms, number LIMIT 1"
    row = sql.execute(due, [receiver, milliseconds()]).fetchone()
    return Parcel(row[0], row[1], message_from_dict(json.loads(row[2]))) if row else None


def remove(sql: Connection, parcel: Parcel) -> None:
    sql.execute("DELETE FROM outbox WHERE number = ?", [parcel.number])


def note_refusal(sql: Connection, parcel: Parcel, *, set_aside_seconds: float = 0) -> None:
    due_ms = milliseconds() + round(set_aside_seconds * 1000) if set_aside_seconds else 0
    sql.execute("UPDATE outbox SET refusals = refusals + 1, due_ms = ? WHERE number = ?", [due_ms, parcel.number])


def recall_set_aside(sql: Connection, receiver: str) -> None:
    sql.execute("UPDATE outbox SET due_ms = 0 WHERE receiver = ? AND due_ms > 0", [receiver])


def waiting(sql: Connection) -> dict[str, int]:
    """The number of messages for each receiver that has any."""
    return dict(sql.execute("SELECT receiver, count(*) FROM outbox GROUP BY receiver"))


def discard(sql: Connection, receiver: str) -> int:
    return sql.execute("DELETE FROM outbox WHERE receiver = ?", [receiver]).rowcount
