"""Pairing each vehicle's entry with its exit."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from platewise.errors import OptionError
from platewise.events.database import Database, milliseconds
from platewise.events.keys import is_near
from platewise.results.event import rfc3339

_PAGE = 1000
_SAME_PASSAGE_MS = 60_000
"""Sightings on one side of the gate that follow this closely are one passage, as when two cameras cover it."""


@dataclass(frozen=True, slots=True)
class Way:
    """What counts as going in, or out: one of these sources and one of these directions. Empty means any."""

    sources: tuple[str, ...] = ()
    directions: tuple[str, ...] = ()

    def takes(self, source: str, direction: str | None) -> bool:
        return (not self.sources or source in self.sources) and (not self.directions or direction in self.directions)

    def overlaps(self, other: "Way") -> bool:
        pairs = ((self.sources, other.sources), (self.directions, other.directions))
        return all(not ours or not theirs or set(ours) & set(theirs) for ours, theirs in pairs)


class Passage(NamedTuple):
    number: int
    id: str
    text: str
    key: str
    source: str
    direction: str | None
    first_ms: int
    last_ms: int

    @property
    def time(self) -> datetime:
        return datetime.fromtimestamp(self.first_ms / 1000, UTC).astimezone()


class Visit(NamedTuple):
    status: Literal["left", "inside", "exit missed", "entry missed"]
    text: str
    entry: Passage | None
    exit: Passage | None

    @property
    def seconds(self) -> float | None:
        """The length of the stay, so far if the vehicle is inside; None if one end was missed."""
        if self.entry is None or self.status == "exit missed":
            return None
        return ((self.exit.first_ms if self.exit else milliseconds()) - self.entry.first_ms) / 1000

    def touches(self, since: datetime | None, until: datetime | None) -> bool:
        times = [passage.first_ms for passage in (self.entry, self.exit) if passage]
        started = until is None or times[0] < milliseconds(until)
        return started and (since is None or self.status == "inside" or times[-1] >= milliseconds(since))

    def to_dict(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"text": self.text, "status": self.status, "seconds": self.seconds}
        for side, passage in (("entry", self.entry), ("exit", self.exit)):
            fields[f"{side}_time"] = passage and rfc3339(passage.time)
            fields[f"{side}_source"] = passage and passage.source
            fields[f"{side}_id"] = passage and passage.id
        return fields


def find_visits(database: Database, way_in: Way, way_out: Way, *, near: bool = False) -> Iterator[Visit]:
    """Every visit in the log, in the order in which they ended; those who are inside come last."""
    if way_in.overlaps(way_out):
        raise OptionError("entries and exits must differ by camera (--entry, --exit) or by direction")
    return _pair(_readable_passages(database), way_in, way_out, near)


def _readable_passages(database: Database) -> Iterator[Passage]:
    """In order of time, a page at a time, so that a slow consumer does not hold the file."""
    page = f"""SELECT {", ".join(Passage._fields)} FROM events INDEXED BY events_by_time
               WHERE key != '' AND (first_ms, number) > (?, ?) ORDER BY first_ms, number LIMIT {_PAGE}"""
    after = (-math.inf, 0)
    while True:
        with database.reading() as sql:
            passages = list(map(Passage._make, sql.execute(page, after)))
        if not passages:
            return
        yield from passages
        after = passages[-1].first_ms, passages[-1].number


def _pair(passages: Iterable[Passage], way_in: Way, way_out: Way, near: bool) -> Iterator[Visit]:
    inside: dict[str, Passage] = {}
    last_seen_ms: dict[str, int] = {}
    for passage in passages:
        entering = way_in.takes(passage.source, passage.direction)
        if not entering and not way_out.takes(passage.source, passage.direction):
            continue
        key = passage.key
        just_seen = key in last_seen_ms and passage.first_ms - last_seen_ms[key] < _SAME_PASSAGE_MS
        last_seen_ms[key] = passage.last_ms
        if just_seen and entering == (key in inside):
            continue
        if near and not entering and key not in inside:
            similar = [other for other in inside if is_near(other, key)]
            key = similar[0] if len(similar) == 1 else key
        entry = inside.pop(key, None)
        if entering:
            inside[key] = passage
            if entry:
                yield Visit("exit missed", entry.text, entry, None)
        else:
            yield Visit("left" if entry else "entry missed", (entry or passage).text, entry, passage)
    for entry in inside.values():
        yield Visit("inside", entry.text, entry, None)
