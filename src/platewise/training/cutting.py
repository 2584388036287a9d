"""Getting the real plates, and backgrounds without any, out of labelled pictures."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import cv2
import numpy as np

from platewise.datasets.sample import PlateLabel, Sample
from platewise.datasets.synth import PlateImage, cut_out
from platewise.errors import ImageError
from platewise.imaging.geometry import Image, Quad, box_to_quad
from platewise.reading.pipeline import Pipeline
from platewise.reading.protocols import Detection
from platewise.reading.workers import map_in_order
from platewise.results import Plate
from platewise.text.spelling import fold
from platewise.training.setup import Setup

T = TypeVar("T")

TALLEST_PLAIN_CROP = 160  # pixels; a taller picture without a box may be a whole photo
LEAST_CROP_ASPECT = 1.9  # wider than cameras' frames
BACKGROUND_SIZE = (256, 256)
MOST_BACKGROUNDS = 2000
SLOW_TO_PREPARE = 500  # pictures


@dataclass(frozen=True, slots=True)
class RealPlate:
    images: Sequence[PlateImage]
    """As its label frames it, and perhaps also straightened."""
    label: PlateLabel
    source: str
    script: str


def over_pictures(work: Callable[[Sample, Image], T], samples: Sequence[Sample], setup: Setup) -> Iterator[T]:
    """Work on each sample's pixels in several threads. A sample that raises ImageError is named and left out."""

    def attempt(sample: Sample) -> T | ImageError:
        try:
            return work(sample, sample.load_rgb())
        except ImageError as error:
            return ImageError(*error.args)

    if len(samples) >= SLOW_TO_PREPARE:
        setup.say(f"preparing {len(samples):,} pictures")
    for result in map_in_order(attempt, samples, setup.threads):
        if isinstance(result, ImageError):
            setup.say(f"left out {result}")
        else:
            yield result


def cut_plates(samples: Sequence[Sample], setup: Setup, *, straighten: bool = False) -> list[RealPlate]:
    """Every plate of the samples. In a photo without labels, the shipped models look for them.

    With `straighten`, a boxed plate that the shipped reader reads rightly is also cut along the corners that it saw.
    That copy can be shown from any angle, and its characters can be cut apart.
    """
    showing_plates = [sample for sample in samples if sample.plates or not sample.labelled]
    cut = partial(_cut, Pipeline(threads=1), straighten)
    return [plate for plates in over_pictures(cut, showing_plates, setup) for plate in plates]


def backgrounds(samples: Sequence[Sample], setup: Setup) -> list[Image]:
    """Small copies of the pictures that are labelled as showing no plate."""
    empty = [sample for sample in samples if sample.labelled and not sample.plates][:MOST_BACKGROUNDS]
    return list(over_pictures(_as_background, empty, setup))


def quad_of(label: PlateLabel) -> Quad:
    return box_to_quad(label.box) if label.quad is None else np.array(label.quad, np.float32)


def read_in_box(pipeline: Pipeline, rgb: Image, label: PlateLabel) -> Plate | None:
    return pipeline.read_at(rgb, [Detection(np.array(label.box, np.float32), 1.0)])[0]


def _as_background(sample: Sample, rgb: Image) -> Image:
    return np.asarray(cv2.resize(rgb, BACKGROUND_SIZE, interpolation=cv2.INTER_AREA), np.uint8)


def _cut(pipeline: Pipeline, straighten: bool, sample: Sample, rgb: Image) -> list[RealPlate]:
    plates = []
    for label in sample.plates or _guess_boxes(pipeline, sample, rgb):
        images = [cut_out(rgb, quad_of(label), exact=label.quad is not None)]
        seen = read_in_box(pipeline, rgb, label) if straighten and label.text and label.quad is None else None
        if seen and fold(seen.text) == fold(label.text):
            images.append(cut_out(rgb, seen.corners))
            if seen.text == label.text and not label.rows:
                label = replace(label, rows=seen.rows)
        rows = label.rows or ((label.text,) if label.text else ())
        plates.append(RealPlate([image._replace(rows=rows) for image in images], label, sample.source, sample.script))
    return plates


def _guess_boxes(pipeline: Pipeline, sample: Sample, rgb: Image) -> list[PlateLabel]:
    height, width = rgb.shape[:2]
    if sample.crop or (sample.crop is None and height <= TALLEST_PLAIN_CROP):
        return [PlateLabel((0, 0, width, height))]
    found = [PlateLabel(plate.box) for plate in pipeline.read(rgb)]
    return found or ([PlateLabel((0, 0, width, height))] if width >= LEAST_CROP_ASPECT * height else [])
