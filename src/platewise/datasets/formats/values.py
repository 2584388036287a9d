"""Turning the numbers and texts of any label format into a checked `PlateLabel`."""

import json
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

from platewise.datasets.faults import LabelError, quoted
from platewise.datasets.sample import PlateLabel, picture_size
from platewise.datasets.stores import Store
from platewise.results.plate import Point
from platewise.text.spelling import normalise
from platewise.text.tables import became_a_number

_MAX_TEXT_LENGTH = 40  # the longest Bangla registrations have about 30 characters
_MAX_COORDINATE = 1_000_000
_MAX_OUTLINE_POINTS = 100_000
_THOUSANDS = re.compile(r"(\d\d?)(?:[\s']|[.,](?=\d{3}[.,]))(\d{3})([.,]\d+)?")
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9]\d?,\d{3}")
# What people, spreadsheets and data frames write for "no text". NULL and NONE in capitals are real plates.
_NO_TEXT = re.compile(r"(?i:#?n/a|unknown|unreadable|illegible|[?#]+|#[a-z/0]+[!?])|nan|NaN|[Nn]one|null")
_WHOLE_FLOAT = re.compile(r"\d+\.0")  # how a data frame writes the plate 123, which must not become 1230
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x1f\ud800-\udfff]")  # or a byte of a file name that is not UTF-8


def plate_label(
    box: Sequence[float] | None = None,
    quad: Sequence[Point] | None = None,
    text: object = "",
    *,
    rows: Sequence[object] = (),
    text_by: str = "",
    illegible: bool = False,
    outline: Sequence[Point] | None = None,
) -> PlateLabel:
    """A plate at `box`, or round `quad` or `outline` if there is no box. Raises LabelError."""
    if outline is not None and not 3 <= len(outline) <= _MAX_OUTLINE_POINTS:
        raise LabelError(f"an outline must have 3 to {_MAX_OUTLINE_POINTS:,} points, not {len(outline):,}")
    if box is None:
        if not (shape := quad or outline):
            raise LabelError("a plate has neither a box nor corners")
        box = bounds(shape)
    left, top, right, bottom = box
    if not (right - left >= 1 and bottom - top >= 1):
        raise LabelError(
            f"the box from ({left:g}, {top:g}) to ({right:g}, {bottom:g}) is inside out or smaller than a pixel"
        )
    if quad is not None and _signed_area(quad) <= 0:
        raise LabelError("the corners do not run clockwise")
    spelled_rows = tuple(map(registration, rows))
    spelled = registration(text) or "".join(spelled_rows)
    if spelled_rows and "".join(spelled_rows) != spelled:
        raise LabelError(f"the rows {quoted(list(rows))} do not make up the text {quoted(text)}")
    corners, edge = (None if shape is None else tuple(shape) for shape in (quad, outline))
    return PlateLabel((left, top, right, bottom), corners, spelled, spelled_rows, text_by, illegible, edge)


def registration(text: object) -> str:
    if isinstance(text, bool) or not isinstance(text, str | int | None):
        raise LabelError(f"the text {quoted(text)} is not a string")
    if text is None or _NO_TEXT.fullmatch(str(text).strip()):
        return ""
    if _CONTROL_CHARACTER.search(str(text)):
        raise LabelError(f"the text {quoted(text)} has a control character or is not UTF-8")
    if became_a_number(str(text)) or _WHOLE_FLOAT.fullmatch(str(text)):
        raise LabelError(f"a spreadsheet has turned this text into the number {text}; type it again as text")
    spelled = normalise(str(text))
    if len(spelled) > _MAX_TEXT_LENGTH:
        raise LabelError(f"the text {quoted(text)} is too long for a plate")
    return spelled


def looks_like_registration(text: str) -> bool:
    spelled = normalise(text)
    return 4 <= len(spelled) <= (10 if spelled.isascii() else _MAX_TEXT_LENGTH) and any(map(str.isdigit, spelled))


def number(value: object) -> float:
    plain = _with_decimal_point(value) if isinstance(value, str) else value
    try:
        result = float(plain) if isinstance(plain, str | int | float) and not isinstance(plain, bool) else math.nan
    except (ValueError, OverflowError):
        result = math.nan
    if not abs(result) < _MAX_COORDINATE:
        raise LabelError(f"{quoted(value)} is not a coordinate")
    return result


def numbers(values: object, count: int, what: str) -> list[float]:
    if not isinstance(values, list | tuple) or len(values) != count:
        raise LabelError(f"{what} must be {count} numbers, not {quoted(values)}")
    return [number(value) for value in values]


def from_xywh(values: object, what: str = "the box") -> list[float]:
    x, y, width, height = numbers(values, 4, what)
    return [x, y, x + width, y + height]


def rounded(coordinates: Iterable[float]) -> list[float]:
    return [round(float(value), 2) for value in coordinates]


def points(flat: Sequence[float]) -> list[Point]:
    return list(zip(flat[::2], flat[1::2], strict=True))


def bounds(outline: Sequence[Point]) -> list[float]:
    xs, ys = zip(*outline, strict=True)
    return [min(xs), min(ys), max(xs), max(ys)]


def check_stated_size(store: Store, picture: str, width: object, height: object) -> None:
    """Boxes drawn on a picture of another size, or before it was turned upright, are in the wrong place."""
    try:
        stated = number(width or 0), number(height or 0)
    except LabelError:
        raise LabelError(f"the size of {picture} is given as {quoted(width)} x {quoted(height)}") from None
    if all(stated) and stated != (actual := picture_size(store, picture)):
        raise LabelError(
            f"the labels are for {stated[0]:g} x {stated[1]:g} pixels, but {picture} is {actual[0]} x {actual[1]}"
        )


def json_object(text: str) -> dict[str, Any]:
    try:
        return typed(json.loads(text), dict, "the JSON")
    except json.JSONDecodeError as error:
        raise LabelError(f"not valid JSON: {error.msg}", error.lineno if "\n" in text else 0) from None
    except (RecursionError, ValueError):
        raise LabelError("the JSON is nested too deeply or has an endless number") from None


def typed(value: object, kind: type, what: str) -> Any:
    if not isinstance(value, kind):
        expected = {dict: "an object", list: "a list", str: "a string", bool: "true or false"}[kind]
        raise LabelError(f"{what} is missing" if value is None else f"{what} must be {expected}, not {quoted(value)}")
    return value


def _with_decimal_point(text: str) -> str:
    if thousands := _THOUSANDS.fullmatch(text):
        return "".join(thousands.groups("")).replace(",", ".")
    if "," in text and _THOUSANDS_OR_DECIMALS.fullmatch(text):
        raise LabelError(f"the comma in {quoted(text)} could mark decimals or thousands; write it without")
    return text.replace(",", ".")


def _signed_area(quad: Sequence[Point]) -> float:
    """Positive if the corners run clockwise on a screen."""
    (ax, ay), (bx, by), (cx, cy), (dx, dy) = quad
    return ((cx - ax) * (dy - by) - (cy - ay) * (dx - bx)) / 2
