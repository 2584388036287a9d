"""Placing a plate before the camera."""

import cmath
import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from platewise.datasets.synth.canvas import CANVAS_SIZE, HEIGHT, LEFT, PLATE_QUAD, TOP, WIDTH, PlateImage, blend, resize
from platewise.datasets.synth.dice import Dice
from platewise.imaging.geometry import Image, Quad, Size, box_to_quad, quad_to_box

_SQUARE = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
_CANVAS_QUAD = box_to_quad([0, 0, *CANVAS_SIZE])
_MOST_BILINEAR_SHRINK = 1.7


def pose(aspect: float, rng: np.random.Generator, strength: float = 1.0) -> Quad:
    """The corners of a plate seen from a random side, in a plane where it is about 2 high. Strength 0 is frontal."""
    dice = Dice(rng)

    def spread(deviation: float, limit: float) -> float:
        return min(limit, max(-limit, dice.gauss(0, deviation * strength)))

    roll = cmath.rect(1, spread(0.17, 0.7))
    half_width = aspect * (1 - dice.sometimes(0.6, 0, 0.5) * min(strength, 1.2))
    slant, rise = spread(0.16, 0.6), spread(0.14, 0.6)
    depth_across, depth_down = spread(0.05, 0.2), spread(0.015, 0.1)
    corners = [
        complex(half_width * x + slant * y, rise * half_width * x + y) * roll / (1 + depth_across * x + depth_down * y)
        for x, y in _SQUARE
    ]
    return np.array([(corner.real, corner.imag) for corner in corners], np.float32)


def frame(corners: Quad, size: Size, margins_ltrb: ArrayLike) -> Quad:
    """The corners in a crop of `size` that shows their box with these margins, in shares of the box's sides."""
    box, margins = quad_to_box(corners), np.asarray(margins_ltrb, np.float32)
    sides = box[2:] - box[:2]
    origin, extent = box[:2] - margins[:2] * sides, sides * (1 + margins[:2] + margins[2:])
    return ((corners - origin) / extent * size).astype(np.float32)


def paste(plate: PlateImage, corners: Quad, background: Image, rng: np.random.Generator | None = None) -> Image:
    """A copy of the background with the plate at `corners`. Given `rng`, the plate may be bent or lie in shade."""
    rgba = plate.rgba if rng is None else _bend_and_shade(plate.rgba, Dice(rng))
    corners = np.asarray(corners, np.float32)
    # Warping straight to a much smaller size would alias thin strokes.
    shown = math.dist(corners[0], corners[1]) / WIDTH, math.dist(corners[0], corners[3]) / HEIGHT
    width, height = (
        side if scale * _MOST_BILINEAR_SHRINK > 1 else max(2, round(side * scale * 1.2))
        for side, scale in zip(CANVAS_SIZE, shown, strict=True)
    )
    place = PLATE_QUAD * np.array([width / CANVAS_SIZE[0], height / CANVAS_SIZE[1]], np.float32)

    reach = cv2.perspectiveTransform(_CANVAS_QUAD[None], cv2.getPerspectiveTransform(PLATE_QUAD, corners))[0]
    box = quad_to_box(reach)
    left, top = max(0, math.floor(box[0])), max(0, math.floor(box[1]))
    picture = background.copy()
    below = picture[top : max(0, math.ceil(box[3])), left : max(0, math.ceil(box[2]))]
    if below.size:
        # OpenCV counts from pixel centres, and we count from pixel edges.
        warp = cv2.getPerspectiveTransform(place - 0.5, corners - np.array([left + 0.5, top + 0.5], np.float32))
        layer = np.asarray(cv2.warpPerspective(resize(rgba, (width, height)), warp, below.shape[1::-1]), np.uint8)
        blend(below, np.asarray(cv2.cvtColor(layer, cv2.COLOR_RGBA2RGB), np.uint8), layer[..., 3])
    return picture


def backdrop(photos: Sequence[Image], size: Size, rng: np.random.Generator) -> Image:
    """Something to stand for the car around a plate: a piece of a photo, often faded to one colour."""
    dice = Dice(rng)
    patch = patch_of_photo(photos, size, dice) if len(photos) else _bodywork(size, dice)
    flatness, brightness = dice.sometimes(0.5, 0.6, 1), dice.uniform(0.2, 1.2)
    fade = np.column_stack([np.eye(3) * (1 - flatness), np.multiply(cv2.mean(patch)[:3], flatness)])
    return np.asarray(cv2.transform(patch, fade * brightness), np.uint8)


def patch_of_photo(photos: Sequence[Image], size: Size, dice: Dice) -> Image:
    photo = photos[dice.randrange(len(photos))]
    zoom = min(dice.uniform(0.4, 1.5), photo.shape[1] / size[0], photo.shape[0] / size[1])
    width, height = max(1, int(size[0] * zoom)), max(1, int(size[1] * zoom))
    left, top = dice.randint(0, photo.shape[1] - width), dice.randint(0, photo.shape[0] - height)
    return resize(photo[top : top + height, left : left + width], size)


def _bodywork(size: Size, dice: Dice) -> Image:
    """Paint with a sheen, crossed by a few seams and bars."""
    paint = dice.any_colour() if dice.chance(0.4) else (dice.randrange(256),) * 3
    sheen = np.clip(paint + dice.noise(4, 3, 1) * 25, 0, 255).astype(np.uint8)
    patch = resize(sheen, size)
    for _ in range(dice.randint(0, 5)):
        y, tilt = dice.randrange(size[1]), dice.randint(-6, 6)
        cv2.line(patch, (0, y), (size[0], y + tilt), (dice.randrange(200),) * 3, dice.randint(1, 6))
    return patch


def _bend_and_shade(rgba: NDArray[np.uint8], dice: Dice) -> NDArray[np.uint8]:
    if dice.chance(0.2):  # the middle sags or rises; the corners stay
        xs, ys = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in CANVAS_SIZE))
        across = (xs[0] - LEFT) * 2 / WIDTH - 1
        ys += np.minimum(across * across - 1, 1) * np.clip(dice.gauss(0, 0.06) * HEIGHT, -TOP / 2, TOP / 2)
        rgba = np.asarray(cv2.remap(rgba, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE), np.uint8)
    if dice.chance(0.1):
        gain = dice.uniform(0.4, 1)
        rgba = np.asarray(cv2.transform(rgba, np.diag([gain, gain, gain, 1])), np.uint8)
    return rgba
