"""Labelled photos, made ready to draw views from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from platewise.datasets.crops import crop_flags
from platewise.datasets.sample import PlateLabel, Sample
from platewise.imaging.geometry import Box, Image, Quad, containment, iou, quad_to_box
from platewise.imaging.warping import shrink
from platewise.reading.pipeline import Pipeline
from platewise.training.cutting import over_pictures, quad_of, read_in_box
from platewise.training.setup import Setup

LONGEST_SIDE = 1600
JPEG_QUALITY = 95
LEAST_CONFIDENCE, LEAST_SCORE = 0.5, 0.5
LEAST_IOU_WITH_LABEL = 0.45
NARROWEST_LEGIBLE_PLATE = 40  # pixels


@dataclass(frozen=True, slots=True)
class Scene:
    jpeg: NDArray[np.uint8]
    """Decoded, ten thousand photos would not fit a laptop's memory."""
    quads: Quad
    """Shape (plates, 4, 2)."""
    labelled: NDArray[np.bool_]
    """False for what looks like a plate that the labels forgot: finding it is neither right nor wrong."""
    source: str

    def rgb(self) -> Image:
        return np.asarray(cv2.imdecode(self.jpeg, cv2.IMREAD_COLOR), np.uint8)


def photos_and_crops(samples: Sequence[Sample]) -> tuple[list[Sample], list[Sample]]:
    flagged = [(sample, crop) for sample, crop in zip(samples, crop_flags(samples), strict=True) if sample.labelled]
    return [sample for sample, crop in flagged if not crop], [sample for sample, crop in flagged if crop]


def load_scenes(photos: Sequence[Sample], setup: Setup) -> list[Scene]:
    return list(over_pictures(partial(make_scene, Pipeline(threads=1)), photos, setup))


def make_scene(pipeline: Pipeline, sample: Sample, rgb: Image) -> Scene:
    quads = [_outline(pipeline, rgb, label) for label in sample.plates]
    forgotten = _forgotten(pipeline, rgb, np.array([plate.box for plate in sample.plates], np.float32))
    scale = min(1, LONGEST_SIDE / max(rgb.shape))
    jpeg = cv2.imencode(".jpg", shrink(rgb, scale), [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1]
    every = np.array([*quads, *forgotten], np.float32).reshape(-1, 4, 2) * np.float32(scale)
    return Scene(jpeg, every, np.arange(len(every)) < len(quads), sample.source)


def _outline(pipeline: Pipeline, rgb: Image, label: PlateLabel) -> Quad:
    """A box gets the corners that the reader sees in it: boxes are often loose, and grow looser when turned."""
    seen = read_in_box(pipeline, rgb, label) if label.quad is None else None
    if seen is None or seen.confidence < LEAST_CONFIDENCE:
        return quad_of(label)
    corners = np.array(seen.corners, np.float32)
    agrees = iou(quad_to_box(corners), np.array(label.box, np.float32)) >= LEAST_IOU_WITH_LABEL
    return corners if agrees else quad_of(label)


def _forgotten(pipeline: Pipeline, rgb: Image, labels: Box) -> list[Quad]:
    """Labels often cover only the nearest vehicle. A photo that is labelled as having no plate is taken at its word."""
    if not len(labels):
        return []
    others = [
        found
        for found in pipeline.locate(rgb)
        if found.score >= LEAST_SCORE and not containment(labels, found.box_xyxy).any()
    ]
    return [
        np.array(plate.corners, np.float32)
        for plate in pipeline.read_at(rgb, others)
        if plate and (plate.confidence >= LEAST_CONFIDENCE or plate.box[2] - plate.box[0] < NARROWEST_LEGIBLE_PLATE)
    ]
