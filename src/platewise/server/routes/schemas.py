"""What the log's routes take and give. Callers are not trusted, so every field has bounds."""

import re
from base64 import b64decode
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    TypeAdapter,
    model_validator,
)

from platewise.events.search import MAX_PATTERN_LENGTH
from platewise.results.vehicle import VehicleKind

MAX_BATCH = 100
_MAX_CROP_BASE64 = 1_400_000  # a megabyte
_PRINTABLE = r"^[^\x00-\x1f\x7f-\x9f]*$"  # these texts reach terminals
_YEARS = range(1900, 3000)


def _is_jpeg(encoded: str) -> str:
    if encoded and not b64decode(encoded, validate=True).startswith(b"\xff\xd8\xff"):
        raise ValueError("not a JPEG")
    return encoded


def _is_in_our_era(moment: datetime) -> datetime:
    if moment.year not in _YEARS:
        raise ValueError(f"the year must be from {_YEARS[0]} to {_YEARS[-1]}")
    return moment


def _with_its_plus(typed: str) -> str:
    """A query turns the + of an unescaped zone into a space."""
    return re.sub(r"(:\d\d(?:\.\d+)?) (\d\d:?\d\d)$", r"\1+\2", typed)


Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$", examples=["6f1c0c0e9a7d4b0f8a3e5d2c1b4a7968"])]
Word = Annotated[str, Field(max_length=MAX_PATTERN_LENGTH, pattern=_PRINTABLE, examples=["AB123CD"])]
Line = Annotated[str, Field(max_length=1000, pattern=_PRINTABLE, examples=["gate"])]
Time = Annotated[AwareDatetime, AfterValidator(_is_in_our_era)]
QueryTime = Annotated[Time, BeforeValidator(_with_its_plus)]
Bounds = Annotated[list[FiniteFloat], Field(min_length=4, max_length=4, description="Left, top, right, bottom")]
Crop = Annotated[str, Field(max_length=_MAX_CROP_BASE64), AfterValidator(_is_jpeg)]


class Listed(BaseModel):
    plate: Line
    label: Annotated[str, Field(max_length=10_000)] = ""
    match: Literal["exact", "near"] = "exact"


class Vehicle(BaseModel):
    kind: VehicleKind
    box: Bounds
    score: float = Field(ge=0, le=1)


class Envelope(BaseModel):
    version: Literal[1] = 1
    id: Id
    source: Annotated[Line, Field(min_length=1)]


class EventFields(Envelope):
    type: Literal["seen", "ended"]
    text: Word = Field(description="Empty if the plate stayed unreadable")
    confidence: float = Field(ge=0, le=1)
    first_time: Time
    last_time: Time
    first_seconds: FiniteFloat | None = None
    last_seconds: FiniteFloat | None = None
    frames: int = Field(ge=0, lt=2**31)
    box: Bounds
    direction: Word | None = None
    formatted: Word = ""
    region: Word | None = None
    watchlist: Listed | None = None
    vehicle: Vehicle | None = Field(None, description="Only where the camera has --vehicles, and found it")


class PostedEvent(EventFields):
    crop_jpeg: Crop | None = Field(None, description="In base64", examples=[None])


class PostedStatus(Envelope):
    type: Literal["source_up", "source_down"]
    time: Time
    reason: str = Field("", max_length=10_000)


Posted = Annotated[PostedEvent | PostedStatus, Field(discriminator="type")]
ONE_POSTED: TypeAdapter[PostedEvent | PostedStatus] = TypeAdapter(Posted)
MANY_POSTED: TypeAdapter[list[PostedEvent | PostedStatus]] = TypeAdapter(
    Annotated[list[Posted], Field(max_length=MAX_BATCH)]
)


class Receipt(BaseModel):
    accepted: int
    duplicates: int


class LoggedEvent(EventFields):
    crop_url: str | None
    corrected_from: str | None = Field(description="The text that was first read, once a person has checked it")


class Search(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt filter would match every event

    plate: Word | None = Field(None, description="In any spelling; * and ? are wildcards")
    near: bool = Field(False, description="Also plates that are one character off")
    source: list[Line] = Field([], max_length=100)
    since: QueryTime | None = None
    until: QueryTime | None = None
    listed: bool = Field(False, description="Only events that matched the watch list")
    limit: int = Field(50, ge=1, le=1000)
    cursor: str | None = Field(None, pattern=r"^-?[0-9]{1,18}_[0-9]{1,18}$", description="`next` of the last page")
    after: int | None = Field(None, ge=0, lt=2**53, description="`revision` of the last answer: gives the changes")

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: Any) -> Any:
        """A search form sends the boxes that were left empty too."""
        return {name: value for name, value in given.items() if value != ""}


class Page(BaseModel):
    events: list[LoggedEvent]
    next: str | None
    revision: int


class Sources(BaseModel):
    sources: list[str]


class Correction(BaseModel):
    text: str = Field(max_length=MAX_PATTERN_LENGTH, description="As typed; / or a line break parts two rows")


class SavedCorrections(BaseModel):
    count: int
    folder: str
