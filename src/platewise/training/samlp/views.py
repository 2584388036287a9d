"""SamLP's inputs and target masks: photos as it will meet them, and moved about to learn from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from platewise.datasets.synth import photograph_scene
from platewise.imaging.geometry import Image, Quad
from platewise.imaging.masks import Mask, fill_polygons
from platewise.imaging.picture import Picture
from platewise.imaging.warping import shrink
from platewise.networks.samlp import MASK_STRIDE
from platewise.sam.inputs import PADDING_RGB, fit_in_square, fitted_size
from platewise.training.detector.scenes import Scene
from platewise.training.pool import Pool
from platewise.training.recipe import Arrays

MOSAIC_SHARE, MIRRORED_SHARE, TURNED_SHARE = 0.5, 0.5, 0.25
MOST_TURN_DEGREES = 20
LOG_ZOOMS = (-0.4, 0.4)
DAMAGE = 0.3


class View(NamedTuple):
    rgb: Image
    mask: Mask
    judged: Mask
    """0 on what looks like a plate that the labels forgot, and 1 elsewhere."""


@dataclass(frozen=True)
class MovedViews:
    """Half the views show parts of four photos: a view costs so much that it should teach several plates."""

    scenes: Pool[Scene]
    side: int
    size: int

    def __call__(self, rng: np.random.Generator) -> Arrays:
        return stacked([self._view(rng) for _ in range(self.size)])

    def _view(self, rng: np.random.Generator) -> View:
        if rng.random() >= MOSAIC_SHARE:
            return self._moved(self.side, rng)
        quarters = [self._moved(self.side // 2, rng) for _ in range(4)]
        return View(*(np.vstack([np.hstack(parts[:2]), np.hstack(parts[2:])]) for parts in zip(*quarters, strict=True)))

    def _moved(self, side: int, rng: np.random.Generator) -> View:
        """`side` pixels of a photo, at about the scale at which all of it would fit the input."""
        scene = self.scenes.pick(rng)
        whole = scene.rgb()
        rgb = shrink(whole, self.side / max(whole.shape) * math.exp(rng.uniform(*LOG_ZOOMS)))
        size = np.array(rgb.shape[1::-1])
        quads = scene.quads * size / whole.shape[1::-1]
        if rng.random() < MIRRORED_SHARE:
            rgb, quads = np.ascontiguousarray(rgb[:, ::-1]), quads * [-1, 1] + [size[0], 0]

        if side < self.side and scene.labelled.any():
            centre, place = rng.choice(quads[scene.labelled]).mean(0), side * rng.uniform(0.15, 0.85, 2)
        else:
            centre, place = size / 2, side * rng.uniform(0.35, 0.65, 2)
        degrees = rng.uniform(-MOST_TURN_DEGREES, MOST_TURN_DEGREES) if rng.random() < TURNED_SHARE else 0
        move = cv2.getRotationMatrix2D(tuple(centre - 0.5), degrees, 1)  # OpenCV counts from pixel centres
        move[:, 2] += np.round(place - centre)
        moved = cv2.warpAffine(photograph_scene(rgb, rng, DAMAGE), move, (side, side), borderValue=PADDING_RGB.tolist())
        return _with_masks(np.asarray(moved, np.uint8), (quads - 0.5) @ move[:, :2].T + move[:, 2] + 0.5, scene)


def plain_view(scene: Scene, side: int) -> View:
    """The photo as the detector sees it."""
    picture = Picture(scene.rgb())
    scale = np.divide(fitted_size(picture.size, side), picture.size)
    return _with_masks(fit_in_square(picture, side), scene.quads * scale, scene)


def stacked(views: Sequence[View]) -> Arrays:
    pixels, masks, judged = map(np.stack, zip(*views, strict=True))
    return {"views": pixels, "masks": masks, "judged": judged}


def _with_masks(rgb: Image, quads: Quad, scene: Scene) -> View:
    side = len(rgb) // MASK_STRIDE
    mask, forgotten = (
        fill_polygons(quads[some] / MASK_STRIDE, (side, side)) for some in (scene.labelled, ~scene.labelled)
    )
    return View(rgb, mask, ((forgotten == 0) | (mask > 0)).astype(np.float32))
