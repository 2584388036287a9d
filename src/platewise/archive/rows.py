"""The row that each source gets. Its plates and events have the fields that `read` and `watch` print as JSON."""

import os
from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from platewise.results import Event, Plate

Row = dict[str, Any]

_TEXT, _NUMBER = pa.string(), pa.float64()
_NUMBERS = pa.list_(_NUMBER)
_TIME = pa.timestamp("ms", "UTC")
_SHARED_FIELDS = {
    "text": _TEXT,
    "confidence": _NUMBER,
    "box": _NUMBERS,
    "formatted": _TEXT,
    "region": _TEXT,
    "vehicle": pa.struct({"kind": _TEXT, "box": _NUMBERS, "score": _NUMBER}),
}
_PLATE_FIELDS = {
    "corners": pa.list_(_NUMBERS),
    "score": _NUMBER,
    "rows": pa.list_(_TEXT),
    "char_confidences": _NUMBERS,
    "candidates": pa.list_(pa.struct({"text": _TEXT, "confidence": _NUMBER})),
}
_EVENT_FIELDS = {
    "first_seconds": _NUMBER,
    "last_seconds": _NUMBER,
    "first_time": _TIME,
    "last_time": _TIME,
    "frames": pa.int32(),
    "direction": _TEXT,
}
SCHEMA = pa.schema(
    {
        "source": _TEXT,
        "kind": _TEXT,
        "plates": pa.list_(pa.struct(_SHARED_FIELDS | _PLATE_FIELDS)),
        "events": pa.list_(pa.struct(_SHARED_FIELDS | _EVENT_FIELDS)),
        "error": _TEXT,
    }
)


def photo_row(place: str, plates: Iterable[Plate] = (), error: str | None = None) -> Row:
    return _row(place, "photo", error) | {"plates": [plate.to_dict() for plate in plates]}


def video_row(place: str, events: Iterable[Event] = (), error: str | None = None) -> Row:
    fields = [event.to_dict() | {"first_time": event.first_time, "last_time": event.last_time} for event in events]
    return _row(place, "video", error) | {"events": fields}


def as_text(name: str) -> str:
    """Parquet holds UTF-8 alone, so a file name's other bytes are written as \\xNN."""
    return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")


def _row(place: str, kind: str, error: str | None) -> Row:
    return {"source": as_text(place), "kind": kind, "plates": [], "events": [], "error": error and as_text(error)}
