"""Boxes (left, top, right, bottom) and quads (four corners, clockwise from top left), in pixels."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Image = NDArray[np.uint8]
"""Height x width x 3."""
Box = NDArray[np.float32]
"""Shape (4,), or (..., 4) for many."""
Quad = NDArray[np.float32]
"""Shape (4, 2)."""
Size = tuple[int, int]
"""Width, height."""


def box_to_quad(box_xyxy: ArrayLike) -> Quad:
    return np.asarray(box_xyxy, np.float32)[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2)


def quad_to_box(quad: ArrayLike) -> Box:
    corners = np.asarray(quad, np.float32)
    return np.concatenate([corners.min(0), corners.max(0)])


def area(boxes_xyxy: Box) -> NDArray[np.float32]:
    sides = np.maximum(boxes_xyxy[..., 2:] - boxes_xyxy[..., :2], 0)
    return sides[..., 0] * sides[..., 1]


def intersection(a: Box, b: Box) -> Box:
    """The common part of boxes, broadcast; its area is 0 where they do not meet."""
    return np.concatenate([np.maximum(a[..., :2], b[..., :2]), np.minimum(a[..., 2:], b[..., 2:])], -1)


def iou(a: Box, b: Box) -> NDArray[np.float32]:
    """Intersection over union, broadcast: `iou(a[:, None], b)` compares all pairs."""
    common = area(intersection(a, b))
    return _share(common, area(a) + area(b) - common)


def containment(a: Box, b: Box) -> NDArray[np.float32]:
    """The share of the smaller box that lies in the other, broadcast."""
    return _share(area(intersection(a, b)), np.minimum(area(a), area(b)))


def _share(part: NDArray[np.float32], whole: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.divide(part, np.maximum(whole, 1e-9))
