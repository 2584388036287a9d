"""Running a pipeline on labelled pictures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

import numpy as np

from platewise.datasets.crops import crop_flags
from platewise.datasets.reading import read_samples
from platewise.datasets.sample import Sample
from platewise.errors import ImageError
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

    @property
    def searched(self) -> bool:
        """Whether boxes were looked for, and are labelled."""
        return self.sample.labelled and not self.crop and self.stage != "reader"


def evaluate(pipeline: Pipeline, samples: Sequence[Sample], stage: Stage = "both") -> Iterator[Outcome]:
    """An outcome for each sample, in order. Crops go straight to the reader, unless the detector is measured."""
    crops = [False] * len(samples) if stage == "detector" else crop_flags(samples)
    for crop, run in groupby(zip(samples, crops, strict=True), key=lambda pair: pair[1]):
        own = [sample for sample, _ in run]
        if stage == "reader" and not crop:
            results = map_in_order(lambda sample: _read_at_labels(pipeline, sample), own, pipeline.threads)
        else:
            results = read_samples(pipeline, own, crop=crop, read=stage != "detector")
        for sample, result in zip(own, results, strict=True):
            if isinstance(result, ImageError):
                yield Outcome(sample, (), crop, stage, str(result))
            else:
                yield Outcome(sample, result, crop, stage)


def is_measurable(sample: Sample, stage: Stage = "both") -> bool:
    if stage == "reader":
        return any(plate.text for plate in sample.plates)
    return sample.labelled or (stage == "both" and bool(sample.unplaced_texts))


def _read_at_labels(pipeline: Pipeline, sample: Sample) -> list[Plate] | ImageError:
    places = [Detection(np.array(plate.box, np.float32), 1.0) for plate in sample.plates]
    try:
        return list(filter(None, pipeline.read_at(sample.load_picture(), places)))
    except ImageError as error:
        return ImageError(*error.args)  # without the traceback, which holds the file's bytes
