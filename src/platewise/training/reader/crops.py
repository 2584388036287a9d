"""Cropping a plate as reading will: from some angle, by a box that is seldom exact."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from platewise.datasets.synth import PlateImage, backdrop, frame, paste, photograph, pose
from platewise.imaging.geometry import Image, Quad, Size

# Room between a plate and its box, as shares of the plate's width and height.
USUAL_SPREAD = np.array([0.04, 0.08])
LEAST_ROOM_IN_PHOTO = np.array([-0.07, -0.13])  # the reader's own margin still shows the whole plate
LEAST_ROOM_IN_CUT_OUT = np.array([-0.035, -0.09])  # the outer characters touch the edge
MOST_SLACK = np.array([0.3, 0.55])
LOOSE_SHARE, VERY_LOOSE_SHARE, VERY_LOOSE_FACTOR = 0.1, 0.025, 2.5
CUT_OUT_SHARE, TIGHT_SHARE_OF_CUT_OUTS = 0.35, 0.35


@dataclass(frozen=True)
class Cropper:
    size: Size
    margin: tuple[float, float]
    photos: Sequence[Image]

    def plain(self, plate: PlateImage, rng: np.random.Generator) -> Image:
        """Head on, and as if cut out along its label."""
        corners = self._frame(pose(plate.aspect, rng, 0), np.zeros((2, 2)))
        return self._smear(paste(plate, corners, backdrop(self.photos, self.size, rng)))

    def varied(self, plate: PlateImage, rng: np.random.Generator, tilt: float, damage: float) -> tuple[Image, Quad]:
        """A crop, and the plate's corners in it from -1 to 1. `tilt` is the strongest pose; most are far milder."""
        cut_out = rng.random() < CUT_OUT_SHARE
        corners = self._frame(pose(plate.aspect, rng, tilt * rng.random() ** 2), _room(rng, cut_out))
        crop = paste(plate, corners, backdrop(self.photos, self.size, rng), rng)
        crop = photograph(crop, rng, damage) if damage else crop
        return self._smear(crop) if cut_out else crop, (corners / self.size * 2 - 1).astype(np.float32)

    def empty(self, rng: np.random.Generator) -> Image:
        return photograph(backdrop(self.photos, self.size, rng), rng)

    def _frame(self, corners: Quad, room: NDArray[np.float64]) -> Quad:
        margins = room + np.multiply(self.margin, 1 + room.sum(0))
        return frame(corners, self.size, tuple(margins.ravel()))

    def _smear(self, crop: Image) -> Image:
        """A picture that ends at the box gets its margin by repeating its edge."""
        x, y = np.rint(np.multiply(self.size, self.margin) / (1 + 2 * np.array(self.margin))).astype(int)
        inner = crop[y : self.size[1] - y, x : self.size[0] - x]
        return np.asarray(cv2.copyMakeBorder(inner, y, y, x, x, cv2.BORDER_REPLICATE), np.uint8)


def _room(rng: np.random.Generator, cut_out: bool) -> NDArray[np.float64]:
    """(left, top), (right, bottom)."""
    if cut_out and rng.random() < TIGHT_SHARE_OF_CUT_OUTS:
        return LEAST_ROOM_IN_CUT_OUT * rng.random((2, 2))
    room = USUAL_SPREAD * (0.8 * rng.normal(size=(2, 2)) + 0.6 * rng.normal())  # partly the same on all sides
    room = np.maximum(room, LEAST_ROOM_IN_CUT_OUT / 2 if cut_out else LEAST_ROOM_IN_PHOTO)
    draw = rng.random()
    slack = VERY_LOOSE_FACTOR if draw < VERY_LOOSE_SHARE else 1 if draw < VERY_LOOSE_SHARE + LOOSE_SHARE else 0
    return room + slack * MOST_SLACK * rng.random((2, 2))
