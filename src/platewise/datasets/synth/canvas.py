"""The one form that drawn and real plates share: a small RGBA canvas with the plate stretched to a fixed place."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from platewise.imaging.geometry import Image, Size, box_to_quad
from platewise.imaging.warping import crop_to_picture, straighten

LEFT, TOP, WIDTH, HEIGHT = 24, 16, 160, 64
CANVAS_SIZE = WIDTH + 2 * LEFT, HEIGHT + 2 * TOP
PLATE_QUAD = box_to_quad([LEFT, TOP, LEFT + WIDTH, TOP + HEIGHT])
PLATE_AREA = np.s_[TOP : TOP + HEIGHT, LEFT : LEFT + WIDTH]

_MARGIN = LEFT / WIDTH, TOP / HEIGHT


class PlateImage(NamedTuple):
    rgba: NDArray[np.uint8]
    """Around the plate are its holder or its real surroundings, and beyond those, transparent pixels."""
    rows: tuple[str, ...]
    """The text of up to three rows, without separators; empty if it is not known."""
    aspect: float
    """The plate's true width over its height."""
    exact: bool = True
    """Whether the plate's corners are known to lie on PLATE_QUAD, and not merely inside it."""

    @property
    def text(self) -> str:
        return "".join(self.rows)


def cut_out(rgb: Image, quad: ArrayLike, rows: tuple[str, ...] = (), exact: bool = True) -> PlateImage:
    """Lay the plate of a real photo on the canvas."""
    corners = np.asarray(quad, np.float32)
    to_photo = crop_to_picture(corners, CANVAS_SIZE, _MARGIN)
    whole_photo = np.full(rgb.shape[:2], 255, np.uint8)
    alpha = cv2.warpPerspective(whole_photo, to_photo, CANVAS_SIZE, flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP)
    rgba = np.dstack([straighten(rgb, corners, CANVAS_SIZE, _MARGIN), alpha]).astype(np.uint8)
    aspect = max(1, math.dist(corners[0], corners[1])) / max(1, math.dist(corners[0], corners[3]))
    return PlateImage(rgba, tuple(rows), aspect, exact)


def resize(pixels: NDArray[np.uint8], size: Size) -> NDArray[np.uint8]:
    """Stretch each side on its own, without aliasing. OpenCV's area averaging takes several times as long."""
    height, width = pixels.shape[:2]
    while width > 1.5 * size[0] or height > 1.5 * size[1]:
        width, height = max(size[0], (width + 1) // 2), max(size[1], (height + 1) // 2)
        pixels = np.asarray(cv2.resize(pixels, (width, height)), np.uint8)
    return pixels if (width, height) == size else np.asarray(cv2.resize(pixels, size), np.uint8)


def blend(below: Image, above: Image, opacity: NDArray[np.uint8]) -> None:
    """Lay `above` on `below`, in place."""
    weight = opacity * np.float32(1 / 255)
    below[:] = cv2.blendLinear(above, below, weight, 1 - weight)
