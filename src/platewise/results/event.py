"""The messages that watching gives: a vehicle passing a camera, and a camera going down or coming up."""

from base64 import b64decode, b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from os import urandom
from typing import Any, Literal, NamedTuple

from platewise.errors import DataError
from platewise.results.vehicle import Vehicle, vehicle_field

SCHEMA_VERSION = 1
"""Rises when a field goes or changes its meaning. New fields may come within a version."""


def new_id() -> str:
    """128 random bits, so that machines which never meet can share a log."""
    return urandom(16).hex()


class WatchMatch(NamedTuple):
    """The entry of a watch list that an event's text matches."""

    plate: str
    label: str = ""
    match: Literal["exact", "near"] = "exact"


@dataclass(frozen=True, slots=True)
class Event:
    """Sent as `seen` once the vote on a plate is settled, and again as `ended`, under the same id, when it has gone."""

    id: str
    type: Literal["seen", "ended"]
    source: str
    text: str
    """Empty if the plate stayed unreadable."""
    confidence: float
    first_time: datetime
    last_time: datetime
    frames: int
    box: tuple[float, float, float, float]
    """Left, top, right, bottom, in pixels of the frame."""
    first_seconds: float | None = None
    """From the start of a file; None for a live source."""
    last_seconds: float | None = None
    direction: str | None = None
    formatted: str = ""
    region: str | None = None
    watchlist: WatchMatch | None = None
    crop_jpeg: bytes | None = field(default=None, repr=False)
    vehicle: Vehicle | None = None
    """In the frame that `box` is from."""

    def to_dict(self, *, crop: bool = False) -> dict[str, Any]:
        """The event as JSON carries it; with `crop`, the picture too, in base64."""
        fields = {
            "version": SCHEMA_VERSION,
            "id": self.id,
            "type": self.type,
            "source": self.source,
            "text": self.text,
            "confidence": round(float(self.confidence), 4),
            "first_time": rfc3339(self.first_time),
            "last_time": rfc3339(self.last_time),
            "first_seconds": _to_milliseconds(self.first_seconds),
            "last_seconds": _to_milliseconds(self.last_seconds),
            "frames": int(self.frames),
            "box": [round(float(value), 1) for value in self.box],
            "direction": self.direction,
            "formatted": self.formatted or self.text,
            "region": self.region,
            "watchlist": self.watchlist._asdict() if self.watchlist else None,
            **vehicle_field(self.vehicle),
        }
        if crop:
            fields["crop_jpeg"] = b64encode(self.crop_jpeg).decode() if self.crop_jpeg else None
        return fields

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Event":
        """The inverse of `to_dict`. Fields that it does not know are passed over."""
        check_version(fields)
        try:
            left, top, right, bottom = fields["box"]
            listed = fields.get("watchlist")
            return cls(
                id=fields["id"],
                type=fields["type"],
                source=fields["source"],
                text=fields["text"],
                confidence=fields["confidence"],
                first_time=datetime.fromisoformat(fields["first_time"]),
                last_time=datetime.fromisoformat(fields["last_time"]),
                frames=fields["frames"],
                box=(left, top, right, bottom),
                first_seconds=fields.get("first_seconds"),
                last_seconds=fields.get("last_seconds"),
                direction=fields.get("direction"),
                formatted=fields.get("formatted", ""),
                region=fields.get("region"),
                watchlist=WatchMatch(listed["plate"], listed["label"], listed["match"]) if listed else None,
                crop_jpeg=b64decode(fields["crop_jpeg"]) if fields.get("crop_jpeg") else None,
                vehicle=Vehicle.from_dict(fields["vehicle"]) if fields.get("vehicle") else None,
            )
        except KeyError as error:
            raise DataError(f"an event lacks the field {error}") from error
        except (TypeError, ValueError) as error:
            raise DataError(f"an event has a malformed field: {error}") from error


@dataclass(frozen=True, slots=True)
class SourceStatus:
    """A live source has dropped, or gives frames (again)."""

    type: Literal["source_up", "source_down"]
    source: str
    reason: str = ""
    time: datetime = field(default_factory=lambda: datetime.now(UTC).astimezone())
    id: str = field(default_factory=new_id)

    def to_dict(self, *, crop: bool = False) -> dict[str, Any]:
        """The message as JSON carries it. It has no crop; the keyword lets callers treat all messages alike."""
        return {
            "version": SCHEMA_VERSION,
            "id": self.id,
            "type": self.type,
            "source": self.source,
            "time": rfc3339(self.time),
            "reason": self.reason,
        }

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "SourceStatus":
        check_version(fields)
        try:
            time = datetime.fromisoformat(fields["time"])
            return cls(fields["type"], fields["source"], fields.get("reason", ""), time, fields["id"])
        except (KeyError, TypeError, ValueError) as error:
            raise DataError(f"a source's status has a missing or malformed field: {error}") from error


Message = Event | SourceStatus


def message_from_dict(fields: Mapping[str, Any]) -> Message:
    """Either kind of message, told apart by its `type`."""
    is_status = fields.get("type") in ("source_up", "source_down")
    return SourceStatus.from_dict(fields) if is_status else Event.from_dict(fields)


def check_version(fields: Mapping[str, Any]) -> None:
    version = fields.get("version", SCHEMA_VERSION)
    if version != SCHEMA_VERSION:
        raise DataError(f"the message has schema version {version!r}, and this platewise reads {SCHEMA_VERSION}")


def rfc3339(time: datetime) -> str:
    """A time without a zone is taken to be local."""
    return (time if time.tzinfo else time.astimezone()).isoformat(timespec="milliseconds")


def _to_milliseconds(seconds: float | None) -> float | None:
    return None if seconds is None else round(float(seconds), 3)
