"""From an outline of any shape to a plate's four corners."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from platewise.imaging.geometry import Quad

Point = tuple[float, float]

# Round a blob with blunt corners, many skewed quads are about as tight as the rectangle, which is then the safer guess.
_CLEARLY_TIGHTER = 0.94


def fit_corners(outline: ArrayLike) -> Quad:
    """The tight quad round an outline (points, 2), clockwise from top left. Dents and blunt corners are bridged."""
    hull = cv2.convexHull(np.asarray(outline, np.float32))
    corners = cv2.boxPoints(cv2.minAreaRect(hull))
    if len(hull) >= 4:
        skewed = cv2.approxPolyN(hull, 4).reshape(-1, 2)
        if len(skewed) == 4 and cv2.contourArea(skewed) < _CLEARLY_TIGHTER * cv2.contourArea(corners):
            corners = skewed
    return np.array(clockwise(corners.tolist()), np.float32)


def clockwise(corners: Sequence[Point]) -> list[Point]:
    """Four corners in any order, from the top left of a plate that is turned by less than 45 degrees."""
    middle_x, middle_y = (sum(axis) / 4 for axis in zip(*corners, strict=True))
    ring = sorted(corners, key=lambda point: math.atan2(point[1] - middle_y, point[0] - middle_x))
    turns = [ring[start:] + ring[:start] for start in range(4)]
    return min(turns, key=_slope)


def _slope(quad: Sequence[Point]) -> float:
    """How far the top and bottom edges are from pointing to the right, in radians."""
    (ax, ay), (bx, by), (cx, cy), (dx, dy) = quad
    return abs(math.atan2(by - ay + cy - dy, bx - ax + cx - dx))
