"""Finding the boxes for photos that were labelled with a text alone."""

from collections.abc import Sequence
from dataclasses import replace

from platewise.datasets.reading import read_samples
from platewise.datasets.sample import PlateLabel, Sample
from platewise.errors import ImageError
from platewise.reading.pipeline import Pipeline
from platewise.results import Plate
from platewise.results.plate import SURE_CONFIDENCE
from platewise.text.spelling import edit_distance, fold


def place_texts(samples: Sequence[Sample], pipeline: Pipeline) -> list[Sample]:
    """Give each unplaced text the plate that reads most like it. A photo where that is in doubt stays unlabelled."""
    waiting = [index for index, sample in enumerate(samples) if sample.unplaced_texts]
    placed = list(samples)
    for index, plates in zip(waiting, read_samples(pipeline, (samples[index] for index in waiting)), strict=True):
        if not isinstance(plates, ImageError):
            placed[index] = _placed(samples[index], plates)
    return placed


def pair_by_text(texts: Sequence[str], plates: Sequence[Plate]) -> list[int | None]:
    """For each text the index of a plate, the most alike pairs first."""
    pairs = sorted(
        (edit_distance(fold(text), fold(plate.text)), own, found)
        for own, text in enumerate(texts)
        for found, plate in enumerate(plates)
    )
    partners: list[int | None] = [None] * len(texts)
    for _, own, found in pairs:
        if partners[own] is None and found not in partners:
            partners[own] = found
    return partners


def _placed(sample: Sample, plates: list[Plate]) -> Sample:
    labels = [PlateLabel(plate.box) for plate in plates]
    for text, found in zip(sample.unplaced_texts, pair_by_text(sample.unplaced_texts, plates), strict=True):
        if found is None or not _is_likely(text, plates[found], alone=len(plates) == 1):
            return sample
        labels[found] = replace(labels[found], text=text)
    return replace(sample, plates=tuple(labels), labelled=True, unplaced_texts=())


def _is_likely(text: str, plate: Plate, alone: bool) -> bool:
    """A lone plate that the reader cannot read is the one to learn from; one that it reads as another text is not."""
    alike = 2 * edit_distance(fold(text), fold(plate.text)) <= len(text)
    return alike or (alone and plate.confidence < SURE_CONFIDENCE)
