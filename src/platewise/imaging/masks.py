"""From polygons to masks, and from masks to plates. Coordinates count from pixel edges."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from platewise.imaging.geometry import Box, Quad, Size, quad_to_box
from platewise.imaging.outlines import fit_corners

Mask = NDArray[np.float32]
"""Height x width, from 0 to 1: how likely a pixel is to show a plate, or how much of it does."""

MOST_REGIONS = 100
_LEAST_AREA = 4  # pixels of the mask
# Small shapes are drawn and traced enlarged, to place their edges within a fraction of a pixel.
_DRAWN_SIDE, _TRACED_SIDE, _MOST_ZOOM = 1024, 256, 16


@dataclass(frozen=True, slots=True)
class Region:
    """One connected part of a mask."""

    outline: NDArray[np.float32]
    """Shape (points, 2). Holes are ignored."""
    box_xyxy: Box
    corners: Quad
    score: float
    """The mask's mean within it."""


def fill_polygons(polygons: Iterable[ArrayLike], size: Size) -> Mask:
    """How much of each pixel the polygons, each (points, 2), cover. They may reach outside the mask."""
    mask = np.zeros(size[::-1], np.float32)
    for polygon in polygons:
        points = np.asarray(polygon, np.float64)
        start = np.clip(np.floor(points.min(0)), 0, size).astype(int)
        end = np.clip(np.ceil(points.max(0)), 0, size).astype(int)
        window = mask[start[1] : end[1], start[0] : end[0]]
        if window.size:
            zoom = _zoom(window, _DRAWN_SIDE)
            large = np.zeros(np.multiply(window.shape, zoom), np.uint8)
            cv2.fillPoly(large, [_inner_pixels((points - start) * zoom)], (255,))
            np.maximum(window, cv2.resize(large, window.shape[::-1], interpolation=cv2.INTER_AREA) / 255, out=window)
    return mask


def find_regions(mask: Mask, size: Size | None = None, *, cut: float = 0.5, most: int = MOST_REGIONS) -> list[Region]:
    """The parts of a mask that are above `cut`, best first, in pixels of a picture of `size` that the mask spans.

    Of more than `most` parts, the largest are given.
    """
    scale = np.divide(size or mask.shape[::-1], mask.shape[::-1])
    _, labels, stats, _ = cv2.connectedComponentsWithStats((mask > cut).astype(np.uint8))
    areas = stats[:, cv2.CC_STAT_AREA]
    regions = []
    for label in 1 + np.argsort(-areas[1:], kind="stable")[:most]:
        if areas[label] < _LEAST_AREA:
            break
        left, top, width, height = stats[label, :4]
        start = max(left - 1, 0), max(top - 1, 0)
        window = np.s_[start[1] : top + height + 1, start[0] : left + width + 1]
        inside = labels[window] == label
        alone = np.where(inside | (labels[window] == 0), mask[window], 0).astype(np.float32)
        outline = ((_trace(alone, cut) + start) * scale).astype(np.float32)
        regions.append(Region(outline, quad_to_box(outline), fit_corners(outline), float(alone[inside].mean())))
    return sorted(regions, key=lambda region: -region.score)


def _zoom(window: Mask, side: int) -> int:
    return min(max(side // max(window.shape), 1), _MOST_ZOOM)


def _inner_pixels(points: NDArray[np.float64]) -> NDArray[np.int32]:
    """OpenCV fills the pixels that a polygon's corners name too, so name those just inside it."""
    outwards = np.sign(points - (points.min(0) + points.max(0)) / 2)
    return np.floor(points - outwards / 2).astype(np.int32)


def _trace(window: Mask, cut: float) -> NDArray[np.float64]:
    """The line along which a window with one region in it crosses `cut`."""
    zoom = _zoom(window, _TRACED_SIDE) | 1  # an odd zoom keeps each pixel's own value at its centre
    above = cv2.resize(window, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_LINEAR) > cut
    # A contour runs through the centres of border pixels. Grown by one to the right and down, it follows their edges.
    grown = cv2.dilate(np.pad(above.astype(np.uint8), (0, 1)), np.ones((2, 2), np.uint8))
    contours, _ = cv2.findContours(grown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return np.asarray(max(contours, key=cv2.contourArea)[:, 0] / zoom, np.float64)
