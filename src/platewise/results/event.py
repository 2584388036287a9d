"""One vehicle passing one camera."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal


@dataclass(frozen=True, slots=True)
class Event:
    """Sent as `seen` once the vote on a plate is settled, and again as `ended`, under the same id, when it has gone."""

    id: str
    type: Literal["seen", "ended"]
    source: str
    text: str
    confidence: float
    first_time: datetime
    last_time: datetime
    frames: int
    box: tuple[float, float, float, float]
    first_seconds: float | None = None
    last_seconds: float | None = None
    direction: str | None = None
    formatted: str = ""
    region: str | None = None
    crop_jpeg: bytes | None = field(default=None, repr=False)
