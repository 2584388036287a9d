"""One plate in one frame, and how two of them compare. Plain numbers: no pixels, no clock."""

import math
from dataclasses import dataclass
from typing import Any

from platewise.text.spelling import edit_distance, fold

Bounds = tuple[float, float, float, float]
"""Left, top, right, bottom."""

LEGIBLE = 0.5
"""A reading of this confidence is more likely right than wrong."""
SURE = 0.85
_MOST_MISREAD_CHARACTERS = 2


@dataclass(frozen=True, slots=True)
class Sighting:
    seconds: float
    box: Bounds
    score: float
    """The detector's."""
    text: str | None = None
    """None if the plate was not read in this frame, empty if it could not be."""
    confidence: float = 0.0
    at_edge: bool = False
    """Part of the plate may be outside the frame."""
    like_caption: bool = False
    detail: Any = None
    """Whatever the caller wants back with the event, such as a crop."""


def size(box: Bounds) -> float:
    """The side of a square of the same area, which suits plates of one row and of two."""
    return math.sqrt(max((box[2] - box[0]) * (box[3] - box[1]), 1))


def centre(box: Bounds) -> tuple[float, float]:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def aspect(box: Bounds) -> float:
    return max(box[2] - box[0], 1) / max(box[3] - box[1], 1)


def ratio(a: float, b: float) -> float:
    """The larger over the smaller."""
    return max(a / b, b / a)


def offset(a: Bounds, b: Bounds) -> tuple[float, float]:
    """From the centre of `a` to that of `b`, in plate sizes."""
    (ax, ay), (bx, by), unit = centre(a), centre(b), (size(a) + size(b)) / 2
    return (bx - ax) / unit, (by - ay) / unit


def distance(a: Bounds, b: Bounds) -> float:
    """Between centres, in plate sizes."""
    return math.hypot(*offset(a, b))


def moved(box: Bounds, velocity: tuple[float, float], seconds: float) -> Bounds:
    across, down = velocity[0] * seconds, velocity[1] * seconds
    return box[0] + across, box[1] + down, box[2] + across, box[3] + down


def is_same_place(a: Bounds, b: Bounds) -> bool:
    """Within what a shaking camera and an unsteady detector do to a plate that stands still."""
    return distance(a, b) < 0.5 and ratio(size(a), size(b)) < 1.25


def is_fragment(part: str, whole: str) -> bool:
    return len(part) < len(whole) and fold(part) in fold(whole)


def is_similar(a: str, b: str) -> bool:
    """Could these be two readings of one plate?"""
    return is_fragment(a, b) or is_fragment(b, a) or edit_distance(fold(a), fold(b)) <= _MOST_MISREAD_CHARACTERS
