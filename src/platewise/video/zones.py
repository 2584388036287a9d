"""The parts of a picture in which to look for plates."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from platewise.errors import OptionError
from platewise.imaging.geometry import Size, box_to_quad
from platewise.video.sightings import Bounds, centre

ZoneLike = str | Sequence[Any] | NDArray[Any]
"""One zone, as text, numbers or points; or a list of zones."""

_MARGIN = 0.06  # of the picture's longer side, so that a plate on the zone's border is seen whole
_USAGE = "a zone is left,top,right,bottom, or the x,y of three corners or more, all in pixels or all in percent"


@dataclass(frozen=True, slots=True)
class Zone:
    corners: tuple[tuple[float, float], ...]
    is_relative: bool
    """The corners are shares of the picture's sides, not pixels."""

    def in_pixels(self, size: Size) -> NDArray[np.float32]:
        return np.asarray(np.multiply(self.corners, size if self.is_relative else 1), np.float32)


def parse_zones(zones: ZoneLike) -> tuple[Zone, ...]:
    if isinstance(zones, np.ndarray):
        return parse_zones(zones.tolist())
    if not isinstance(zones, str | list | tuple):
        raise OptionError(f"{zones!r}: {_USAGE}")
    if isinstance(zones, str) or (zones and all(map(_is_number_or_point, zones))):
        return (_parse_zone(zones),)
    return tuple(zone if isinstance(zone, Zone) else _parse_zone(zone) for zone in zones)


def _is_number_or_point(value: object) -> bool:
    if isinstance(value, list | tuple):
        return len(value) == 2 and all(isinstance(number, Real) for number in value)
    return isinstance(value, Real)


def _parse_zone(zone: ZoneLike) -> Zone:
    words = re.findall(r"[^\s,;()\[\]]+", str(zone))
    in_percent = any(word.endswith("%") for word in words)
    try:
        numbers = [float(word.removesuffix("%")) / (100 if in_percent else 1) for word in words]
    except ValueError:
        raise OptionError(f"{zone!r}: {_USAGE}") from None
    is_mixed = in_percent and any(number and "%" not in word for word, number in zip(words, numbers, strict=True))
    if len(numbers) < 4 or len(numbers) % 2 or is_mixed or not all(0 <= number < math.inf for number in numbers):
        raise OptionError(f"{zone!r}: {_USAGE}")
    if len(numbers) == 4 and (numbers[2] <= numbers[0] or numbers[3] <= numbers[1]):
        raise OptionError(f"{zone!r}: a zone is left,top,right,bottom, so its last two numbers are the larger")
    corners = box_to_quad(numbers) if len(numbers) == 4 else np.array(numbers, np.float32).reshape(-1, 2)
    if not cv2.contourArea(cv2.convexHull(corners)):
        raise OptionError(f"{zone!r}: the zone's corners lie on one line")
    return Zone(tuple(map(tuple, corners.tolist())), in_percent or max(numbers) <= 1)


class Area:
    """Zones laid over pictures of one size. No zones is the whole picture."""

    def __init__(self, zones: Sequence[Zone], size: Size) -> None:
        self.size = size
        self.outlines = [zone.in_pixels(size) for zone in zones]
        if any((outline.min(0) >= size).any() for outline in self.outlines):
            raise OptionError(f"a zone lies outside the picture, which is {size[0]} x {size[1]} pixels")
        corners = np.concatenate(self.outlines or [box_to_quad([0, 0, *size])])
        margin = _MARGIN * max(size)
        self.left, self.top = (int(value) for value in np.maximum(corners.min(0) - margin, 0))
        right, bottom = (int(value) for value in np.minimum(corners.max(0) + margin, size))
        self.window = np.s_[self.top : bottom, self.left : right]
        """The part of the picture to search."""

    def contains(self, box: Bounds) -> bool:
        point = centre(box)
        return not self.outlines or any(cv2.pointPolygonTest(outline, point, False) >= 0 for outline in self.outlines)

    def mask(self) -> NDArray[np.uint8]:
        """Height x width: 1 inside, 0 outside."""
        mask = np.full(self.size[::-1], not self.outlines, np.uint8)
        for outline in self.outlines:
            cv2.fillPoly(mask, [outline.round().astype(np.int32)], (1,))
        return mask
