"""Resampling without aliasing."""

import math
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from platewise.imaging.geometry import Image, Quad, Size, box_to_quad

# Bilinear sampling skips no pixels until it shrinks by about this much.
_MOST_BILINEAR_SHRINK = 1.35
_MOST_OVERSAMPLING = 4
_HALVE_FROM = 1.8
_TO_EDGES = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])  # OpenCV counts from pixel centres, and we from edges


def shrink(rgb: Image, scale: float) -> Image:
    """Resize by `scale`, which may be above 1 too."""
    height, width = rgb.shape[:2]
    return resize(rgb, (max(1, round(width * scale)), max(1, round(height * scale))))


def resize(rgb: Image, size: Size) -> Image:
    # Averaging by exact halves is ten times as fast as averaging by any other factor.
    while min(rgb.shape[1] / size[0], rgb.shape[0] / size[1]) >= _HALVE_FROM:
        rgb = _resample(rgb[: rgb.shape[0] & ~1, : rgb.shape[1] & ~1], (rgb.shape[1] // 2, rgb.shape[0] // 2), True)
    return rgb if rgb.shape[1::-1] == size else _resample(rgb, size, False)


@lru_cache
def place_in_crop(size: Size, margin: tuple[float, float]) -> Quad:
    """Where a plate's corners lie in its straightened crop. Callers share the array."""
    x, y = (side * share / (1 + 2 * share) for side, share in zip(size, margin, strict=True))
    return box_to_quad([x, y, size[0] - x, size[1] - y])


def crop_to_picture(corners: Quad, size: Size, margin: tuple[float, float] = (0, 0)) -> NDArray[np.float64]:
    """The homography from the pixels of a straightened crop to those of its picture."""
    place = place_in_crop(size, margin)
    return np.asarray(cv2.getPerspectiveTransform(place, np.asarray(corners, np.float32)), np.float64)


def widen(corners: Quad, x: float, y: float) -> Quad:
    """Move a quad's sides outwards, in its own perspective, by shares of its width and height."""
    larger = np.array([[(-x, -y), (1 + x, -y), (1 + x, 1 + y), (-x, 1 + y)]], np.float32)
    return np.asarray(cv2.perspectiveTransform(larger, crop_to_picture(corners, (1, 1)))[0], np.float32)


def straighten(rgb: Image, corners: Quad, size: Size, margin: tuple[float, float] = (0, 0)) -> Image:
    """Warp the plate at `corners` to a frontal view, with `margin` (shares of its sides) around it."""
    # Warping straight to a small size would alias thin strokes.
    top_left, top_right, _, bottom_left = np.asarray(corners).tolist()
    large_size = (
        _oversampled(size[0], math.dist(top_left, top_right) * (1 + 2 * margin[0])),
        _oversampled(size[1], math.dist(top_left, bottom_left) * (1 + 2 * margin[1])),
    )
    homography = crop_to_picture(np.subtract(corners, 0.5), large_size, margin) @ _TO_EDGES
    large = cv2.warpPerspective(
        rgb, homography, large_size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderMode=cv2.BORDER_REPLICATE
    )
    return _resample(np.asarray(large, np.uint8), size, True)


def _oversampled(side: int, side_in_picture: float) -> int:
    return side * max(1, math.ceil(min(_MOST_OVERSAMPLING, side_in_picture / side / _MOST_BILINEAR_SHRINK)))


def _resample(rgb: Image, size: Size, average: bool) -> Image:
    return np.asarray(cv2.resize(rgb, size, interpolation=cv2.INTER_AREA if average else cv2.INTER_LINEAR), np.uint8)
