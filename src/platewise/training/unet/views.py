"""The U-Net's batches. Plates are a small part of a photo, so most views are put together from parts of four."""

import math
from dataclasses import dataclass
from itertools import pairwise, product

import cv2
import numpy as np
from numpy.typing import NDArray

from platewise.datasets.sample import Sample
from platewise.datasets.synth import photograph_scene
from platewise.imaging.geometry import Image, Size
from platewise.imaging.masks import Mask, fill_polygons
from platewise.imaging.picture import Picture
from platewise.reading.mask_detector import stretch
from platewise.training.detector.scenes import JPEG_QUALITY
from platewise.training.pool import Pool
from platewise.training.recipe import Arrays

WHOLE_SHARE, AIMED_SHARE, MIRRORED_SHARE = 0.15, 0.8, 0.5
SEAM_PLACES, AIMED_PLACES = (0.35, 0.65), (0.25, 0.75)  # as shares of the view's and of the part's sides
LOG_ZOOMS, LOG_STRETCH_SPREAD, ANGLE_SPREAD = (-0.45, 0.25), 0.08, 0.08
DAMAGE = 0.4


@dataclass(frozen=True, slots=True)
class OutlinedPhoto:
    """Stretched to the network's size, as reading would stretch it."""

    jpeg: NDArray[np.uint8]
    polygons: list[NDArray[np.float64]]
    source: str

    @classmethod
    def of(cls, side: int, sample: Sample, rgb: Image) -> "OutlinedPhoto":
        picture = Picture(rgb)
        jpeg = cv2.imencode(".jpg", stretch(picture, (side, side)), [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1]
        return cls(jpeg, [np.divide(plate.polygon, picture.size) * side for plate in sample.plates], sample.source)

    def rgb(self) -> Image:
        return np.asarray(cv2.imdecode(self.jpeg, cv2.IMREAD_COLOR), np.uint8)


@dataclass(frozen=True)
class MaskBatches:
    photos: Pool[OutlinedPhoto]
    side: int
    size: int

    def __call__(self, rng: np.random.Generator) -> Arrays:
        views = np.empty((self.size, self.side, self.side, 3), np.uint8)
        masks = np.empty((self.size, self.side, self.side), np.float32)
        for view, mask in zip(views, masks, strict=True):
            seams = 0 if rng.random() < WHOLE_SHARE else 1
            columns, rows = ([0, *cuts, self.side] for cuts in self._seams(seams, rng))
            for (left, right), (top, bottom) in product(pairwise(columns), pairwise(rows)):
                place = np.s_[top:bottom, left:right]
                view[place], mask[place] = self._part(self.photos.pick(rng), (right - left, bottom - top), rng)
        return {"views": views, "masks": masks}

    def _seams(self, count: int, rng: np.random.Generator) -> list[list[int]]:
        return list((rng.uniform(*SEAM_PLACES, (2, count)) * self.side).astype(int).tolist())

    def _part(self, photo: OutlinedPhoto, size: Size, rng: np.random.Generator) -> tuple[Image, Mask]:
        zoom, wider = math.exp(rng.uniform(*LOG_ZOOMS)), math.exp(rng.normal(0, LOG_STRETCH_SPREAD))
        angle, mirror = rng.normal(0, ANGLE_SPREAD), -1 if rng.random() < MIRRORED_SHARE else 1
        turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
        linear = turn * [mirror * zoom * wider, zoom / wider]

        # Which point of the photo comes to the middle. As far as it can, the part stays within the photo.
        reach = np.minimum(np.divide(size, 2 * zoom), self.side / 2)
        middle = rng.uniform(reach, self.side - reach)
        if photo.polygons and rng.random() < AIMED_SHARE:
            plate = photo.polygons[rng.integers(len(photo.polygons))].mean(0)
            middle = np.clip(plate + (1 - 2 * rng.uniform(*AIMED_PLACES, 2)) * reach, reach, self.side - reach)
        shift = np.divide(size, 2) - linear @ middle

        between_centres = np.column_stack([linear, shift + linear.sum(1) / 2 - 0.5])
        rgb = np.asarray(cv2.warpAffine(photo.rgb(), between_centres, size, borderMode=cv2.BORDER_REPLICATE), np.uint8)
        mask = fill_polygons([polygon @ linear.T + shift for polygon in photo.polygons], size)
        return photograph_scene(rgb, rng, DAMAGE), mask
