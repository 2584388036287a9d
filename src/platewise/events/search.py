"""Finding events in the log."""

import json
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from sqlite3 import Connection
from typing import Any, NamedTuple

from platewise.errors import OptionError
from platewise.events import key_blocks
from platewise.events.database import Database, milliseconds
from platewise.events.keys import plate_key

MAX_PATTERN_LENGTH = 64
_PAGE = 1000
_LAST_CHARACTER = "\U0010ffff"
_MANY_EVENTS = 3000
_ENTRY = "json, corrected_from, EXISTS (SELECT 1 FROM crops WHERE crops.number = events.number), revision"

Position = tuple[int, int]
"""An event's place in the order of time: its first millisecond and its row."""


@dataclass(frozen=True, slots=True)
class Query:
    plate: str | None = None
    """As typed. `*` stands for any run of characters and `?` for one; an empty text finds unreadable plates."""
    near: bool = False
    """Also find plates with one character wrong, missing or extra."""
    sources: tuple[str, ...] = ()
    since: datetime | None = None
    until: datetime | None = None
    """Like `since`, this bounds the time when the vehicle was first seen, but it is not included."""
    listed: bool = False

    def __post_init__(self) -> None:
        if self.plate and not self.pattern:
            raise OptionError(f"the plate to search for, {self.plate!r}, has no letter or digit")
        if len(self.pattern) > MAX_PATTERN_LENGTH:
            raise OptionError(f"the plate to search for is longer than {MAX_PATTERN_LENGTH} characters")
        if self.near and self.has_wildcards:
            raise OptionError("a near search takes a whole plate, without * or ?")

    @property
    def pattern(self) -> str:
        return "*".join(map(plate_key, unicodedata.normalize("NFKC", self.plate or "").split("*")))

    @property
    def has_wildcards(self) -> bool:
        return bool(set(self.pattern) & set("*?"))


class Entry(NamedTuple):
    """A vehicle as the log knows it now."""

    fields: dict[str, Any]
    """Its latest message, and `corrected_from`."""
    has_crop: bool
    revision: int
    position: Position


def search(sql: Connection, query: Query, limit: int, before: Position | None = None) -> list[Entry]:
    """The newest events that match, newest first."""
    keys = _possible_keys(sql, query)
    where, values = _conditions(query, keys)
    if before:
        where += " AND first_ms <= ? AND (first_ms, number) < (?, ?)"
        values += [before[0], *before]
    newest = "ORDER BY first_ms DESC, number DESC"
    # The inner query stays within an index where it can; only the page's own rows are fetched.
    page = f"SELECT number FROM events INDEXED BY {_best_index(query, keys)} WHERE {where} {newest} LIMIT ?"
    return _entries(sql, f"WHERE number IN ({page}) {newest}", [*values, limit])


def search_all(database: Database, query: Query, first_page: int | None = None) -> Iterator[Entry]:
    """Every match, newest first, a page at a time: a slow consumer holds neither memory nor the file."""
    size, before = min(first_page or _PAGE, _PAGE), None
    while True:
        with database.reading() as sql:
            page = search(sql, query, size, before)
        yield from page
        if len(page) < size:
            return
        size, before = _PAGE, page[-1].position


def changes(sql: Connection, query: Query, limit: int, after_revision: int) -> list[Entry]:
    """The matching events that were added or changed since a revision, oldest change first."""
    where, values = _conditions(query, None if query.has_wildcards else _possible_keys(sql, query))
    clause = f"INDEXED BY events_by_revision WHERE {where} AND revision > ? ORDER BY revision LIMIT ?"
    return _entries(sql, clause, [*values, after_revision, limit])


def find(sql: Connection, event_id: str) -> Entry | None:
    return next(iter(_entries(sql, "WHERE id = ?", [event_id])), None)


def current_revision(sql: Connection) -> int:
    return sql.execute("SELECT revision FROM clock").fetchone()[0]


def source_names(sql: Connection) -> list[str]:
    """Hops along the index from one name to the next, where DISTINCT would read all of it."""
    names = [""]
    while name := sql.execute("SELECT min(source) FROM events WHERE source > ?", names[-1:]).fetchone()[0]:
        names.append(name)
    return names[1:]


def _entries(sql: Connection, clause: str, values: list[Any]) -> list[Entry]:
    rows = sql.execute(f"SELECT {_ENTRY}, first_ms, number FROM events {clause}", values)
    return [
        Entry(json.loads(text) | {"corrected_from": corrected_from}, bool(has_crop), revision, (first_ms, number))
        for text, corrected_from, has_crop, revision, first_ms, number in rows
    ]


def _conditions(query: Query, keys: set[str] | None) -> tuple[str, list[Any]]:
    terms: list[tuple[str, list[Any]]] = []
    if query.has_wildcards:
        terms.append(("key GLOB ?", [query.pattern]))
    if keys is not None:
        terms.append(_one_of("key", sorted(keys)))
    if query.sources:
        terms.append(_one_of("source", list(query.sources)))
    if query.since:
        terms.append(("first_ms >= ?", [milliseconds(query.since)]))
    if query.until:
        terms.append(("first_ms < ?", [milliseconds(query.until)]))
    if query.listed:
        terms.append(("listed IS NOT NULL", []))
    return " AND ".join(term for term, _ in terms) or "TRUE", [value for _, values in terms for value in values]


def _one_of(column: str, values: list[str]) -> tuple[str, list[Any]]:
    # SQLite cannot plan an empty list with a named index, and NULL equals nothing.
    return f"{column} IN ({', '.join('?' * len(values)) or 'NULL'})", values


def _best_index(query: Query, keys: set[str] | None) -> str:
    """SQLite's planner does not know how selective each condition is, and its wrong guesses cost seconds."""
    if keys is not None:
        return "events_by_key"
    if query.listed:
        return "events_listed"
    return "events_by_source" if query.sources and query.plate is None else "events_by_time"


def _possible_keys(sql: Connection, query: Query) -> set[str] | None:
    """None if there are so many that going back in time fills a page sooner than looking them all up."""
    if query.plate is None:
        return None
    if query.has_wildcards:
        found = list(islice(key_blocks.candidates(sql, query.pattern), _MANY_EVENTS))
        return set(found) if len(found) < _MANY_EVENTS else None
    return _neighbours(sql, query.pattern) if query.near and query.pattern else {query.pattern}


def _neighbours(sql: Connection, key: str) -> set[str]:
    """The texts within one edit of `key` that the log may hold, in whatever script it is."""
    texts = {key}
    for cut in range(len(key) + 1):
        head, tail = key[:cut], key[cut:]
        texts.add(head + tail[1:])
        for char in _characters_after(sql, head):
            texts.update((head + char + tail, head + char + tail[1:]))
    return texts - {""}


def _characters_after(sql: Connection, head: str) -> Iterator[str]:
    """The characters that follow `head` in logged keys, at one index lookup each."""
    following = "SELECT min(key) FROM events WHERE key > ? AND key < ?"
    passed = head
    while key := sql.execute(following, [passed, head + _LAST_CHARACTER]).fetchone()[0]:
        yield key[len(head)]
        passed = key[: len(head) + 1] + _LAST_CHARACTER
