"""Between a picture and the crops that readers take."""

import math

import cv2
import numpy as np

from platewise.imaging.geometry import Image, Quad, Size
from platewise.imaging.picture import Picture
from platewise.imaging.warping import crop_to_picture, straighten


def in_detail(picture: Picture, quad: Quad, width: int) -> tuple[Image, Quad]:
    """Pixels in which the plate is `width` wide or more, if the picture has that many, and the quad in those."""
    rgb, scale = picture.at_least(width / max(math.dist(*quad[:2].tolist()), 1))
    return rgb, quad if scale == 1 else quad * np.float32(scale)


def crop_plate(picture: Picture, quad: Quad, size: Size, margin: tuple[float, float]) -> Image:
    return straighten(*in_detail(picture, quad, size[0]), size, margin)


def in_picture(corners: Quad, quad: Quad, margin: tuple[float, float]) -> Quad:
    """Move corners from a network's -1..1 across the crop of `quad` to pixels of the picture."""
    from_square = crop_to_picture(quad, (2, 2), margin)
    return np.asarray(cv2.perspectiveTransform(corners[None] + 1, from_square)[0], np.float32)


def is_plausible(corners: Quad) -> bool:
    """On junk a network's corners can cross or collapse, and nothing can be straightened by those."""
    return bool(np.isfinite(corners).all()) and cv2.isContourConvex(corners) and cv2.contourArea(corners, True) > 4
