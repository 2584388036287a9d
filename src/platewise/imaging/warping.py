"""Resampling without aliasing."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from platewise.imaging.geometry import Image, Quad, Size, box_to_quad

# Bilinear sampling skips no pixels until it shrinks by about this much.
_MOST_BILINEAR_SHRINK = 1.35
_MOST_OVERSAMPLING = 4
_HALVE_FROM = 1.8


def shrink(rgb: Image, scale: float) -> Image:
    """Resize by `scale`, which may be above 1 too."""
    height, width = rgb.shape[:2]
    return resize(rgb, (max(1, round(width * scale)), max(1, round(height * scale))))


def resize(rgb: Image, size: Size) -> Image:
    # Averaging by exact halves is ten times as fast as averaging by any other factor.
    while min(rgb.shape[1] / size[0], rgb.shape[0] / size[1]) >= _HALVE_FROM:
        rgb = _resample(rgb[: rgb.shape[0] & ~1, : rgb.shape[1] & ~1], (rgb.shape[1] // 2, rgb.shape[0] // 2), True)
    return rgb if rgb.shape[1::-1] == size else _resample(rgb, size, False)


def place_in_crop(size: Size, margin: tuple[float, float]) -> Quad:
    """Where a plate's corners lie in its straightened crop."""
    x, y = (side * share / (1 + 2 * share) for side, share in zip(size, margin, strict=True))
    return box_to_quad([x, y, size[0] - x, size[1] - y])


def crop_to_picture(corners: Quad, size: Size, margin: tuple[float, float] = (0, 0)) -> NDArray[np.float64]:
    """The homography from the pixels of a straightened crop to those of its picture."""
    place = place_in_crop(size, margin)
    return np.asarray(cv2.getPerspectiveTransform(place, np.asarray(corners, np.float32)), np.float64)


def widen(corners: Quad, x: float, y: float) -> Quad:
    """Move a quad's sides outwards, in its own perspective, by shares of its width and height."""
    larger = box_to_quad([-x, -y, 1 + x, 1 + y])
    return np.asarray(cv2.perspectiveTransform(larger[None], crop_to_picture(corners, (1, 1)))[0], np.float32)


def straighten(rgb: Image, corners: Quad, size: Size, margin: tuple[float, float] = (0, 0)) -> Image:
    """Warp the plate at `corners` to a frontal view, with `margin` (shares of its sides) around it."""
    # Warping straight to a small size would alias thin strokes.
    sides = np.array([math.dist(corners[0], corners[1]), math.dist(corners[0], corners[3])])
    zoom = np.clip(np.ceil(sides * (1 + 2 * np.asarray(margin)) / size / _MOST_BILINEAR_SHRINK), 1, _MOST_OVERSAMPLING)
    large_size = int(size[0] * zoom[0]), int(size[1] * zoom[1])
    # OpenCV counts from pixel centres, and we count from pixel edges.
    to_edges = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
    homography = crop_to_picture(np.subtract(corners, 0.5), large_size, margin) @ to_edges
    large = cv2.warpPerspective(
        rgb, homography, large_size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderMode=cv2.BORDER_REPLICATE
    )
    return _resample(np.asarray(large, np.uint8), size, True)


def _resample(rgb: Image, size: Size, average: bool) -> Image:
    return np.asarray(cv2.resize(rgb, size, interpolation=cv2.INTER_AREA if average else cv2.INTER_LINEAR), np.uint8)
