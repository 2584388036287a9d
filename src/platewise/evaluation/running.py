"""Running a pipeline on labelled pictures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from typing import Literal

import numpy as np

from platewise.datasets.crops import crop_flags
from platewise.datasets.reading import read_samples
from platewise.datasets.sample import Sample
from platewise.errors import ImageError
from platewise.evaluation.masks import MISSED, MaskScores, filled_boxes, score_mask
from platewise.reading.mask_detector import Segmenter
from platewise.reading.pipeline import Pipeline
from platewise.reading.protocols import Detection
from platewise.reading.workers import map_in_order
from platewise.results import Plate

Stage = Literal["both", "detector", "reader"]
"""What is measured. The reader alone is given the labelled boxes."""


@dataclass(frozen=True, slots=True)
class Outcome:
    """What came of one picture."""

    sample: Sample
    plates: Sequence[Plate]
    crop: bool = False
    stage: Stage = "both"
    error: str = ""
    """Why there is no result. The picture's plates then count as missed."""
    mask_scores: MaskScores = field(default_factory=dict)

    @property
    def searched(self) -> bool:
        """Whether boxes were looked for, and are labelled."""
        return self.sample.labelled and not self.crop and self.stage != "reader"


def evaluate(
    pipeline: Pipeline, samples: Sequence[Sample], stage: Stage = "both", *, masks: bool | None = None
) -> Iterator[Outcome]:
    """An outcome for each sample, in order. Crops go straight to the reader, unless the detector is measured.

    `masks` says whether to score masks too. By default they are scored if the detector gives them.
    """
    masks = isinstance(pipeline.detector, Segmenter) if masks is None else masks
    crops = [False] * len(samples) if stage == "detector" else crop_flags(samples)
    for crop, run in groupby(zip(samples, crops, strict=True), key=lambda pair: pair[1]):
        own = [sample for sample, _ in run]
        if masks and stage != "reader" and not crop:
            yield from map_in_order(partial(_search_with_mask, pipeline, stage), own, pipeline.threads)
            continue
        if stage == "reader" and not crop:
            results = map_in_order(lambda sample: _read_at_labels(pipeline, sample), own, pipeline.threads)
        else:
            results = read_samples(pipeline, own, crop=crop, read=stage != "detector")
        for sample, result in zip(own, results, strict=True):
            if isinstance(result, ImageError):
                yield Outcome(sample, (), crop, stage, str(result))
            else:
                yield Outcome(sample, result, crop, stage)


def with_box_masks(outcome: Outcome) -> Outcome:
    """Score an outcome's filled boxes as its mask."""
    if not outcome.searched:
        return outcome
    try:
        size = outcome.sample.size()
    except ImageError as error:
        return _failed(outcome.sample, outcome.stage, error)
    return replace(outcome, mask_scores=score_mask(outcome.sample.plates, size, filled_boxes(outcome.plates, size)))


def is_measurable(sample: Sample, stage: Stage = "both") -> bool:
    if stage == "reader":
        return any(plate.text for plate in sample.plates)
    return sample.labelled or (stage == "both" and bool(sample.unplaced_texts))


def _search_with_mask(pipeline: Pipeline, stage: Stage, sample: Sample) -> Outcome:
    try:
        picture = sample.load_picture()
        plates = pipeline.detect(picture) if stage == "detector" else pipeline.read(picture)
        if not sample.labelled:
            return Outcome(sample, plates, stage=stage)
        detector = pipeline.detector
        mask = detector.segment(picture) if isinstance(detector, Segmenter) else filled_boxes(plates, picture.size)
    except ImageError as error:
        return _failed(sample, stage, error)
    return Outcome(sample, plates, stage=stage, mask_scores=score_mask(sample.plates, picture.size, mask))


def _failed(sample: Sample, stage: Stage, error: ImageError) -> Outcome:
    return Outcome(sample, (), stage=stage, error=str(error), mask_scores=MISSED if sample.plates else {})


def _read_at_labels(pipeline: Pipeline, sample: Sample) -> list[Plate] | ImageError:
    places = [Detection(np.array(plate.box, np.float32), 1.0) for plate in sample.plates]
    try:
        return list(filter(None, pipeline.read_at(sample.load_picture(), places)))
    except ImageError as error:
        return ImageError(*error.args)  # without the traceback, which holds the file's bytes
