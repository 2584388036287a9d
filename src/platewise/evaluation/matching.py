"""Pairing a picture's results with its labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from platewise.datasets.placing import pair_by_text
from platewise.datasets.sample import PlateLabel
from platewise.evaluation.running import Outcome
from platewise.imaging.geometry import iou
from platewise.results import Plate
from platewise.text.spelling import fold

TEXT_IOU = 0.3
"""A text is judged if its box overlaps the label's this much. It is low because label boxes are often loose."""
MOST_DETECTIONS = 100  # in a picture, as in COCO

Overlaps = list[list[float]]
"""The IoU of each label (row) with each result (column)."""


class Hit(NamedTuple):
    """A detection, judged as COCO does."""

    score: float
    iou: float | None
    """With its label; None if it has none."""


class Pair(NamedTuple):
    """A labelled plate and the result in its place."""

    label: PlateLabel | None
    """None for a text without a box."""
    truth: str
    plate: Plate | None
    is_loose: bool = False
    """The result is near enough to judge its text, but not to count as a right box."""

    @property
    def text(self) -> str:
        return self.plate.text if self.plate else ""

    @property
    def confidence(self) -> float:
        return self.plate.confidence if self.plate and self.plate.text else 0.0

    @property
    def is_right(self) -> bool:
        return fold(self.text) == fold(self.truth)


@dataclass(frozen=True, slots=True)
class Match:
    outcome: Outcome
    hits: list[Hit]
    pairs: list[Pair]
    spare: list[Plate]
    """Results where no plate is labelled."""

    @property
    def text_pairs(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair.truth] if self.outcome.stage != "detector" else []


def match(outcomes: Sequence[Outcome], least_iou: float = 0.5) -> list[Match]:
    matches = []
    for outcome, overlaps in zip(outcomes, _overlaps(outcomes), strict=True):
        sample, plates = outcome.sample, outcome.plates
        if sample.labelled:
            partners = _partners(overlaps, outcome.crop)
            pairs = [
                Pair(label, label.text, None)
                if at is None
                else Pair(label, label.text, plates[at], outcome.searched and row[at] < least_iou)
                for label, row, at in zip(sample.plates, overlaps, partners, strict=True)
            ]
        else:
            partners = pair_by_text(sample.texts, plates)
            found = (None if at is None else plates[at] for at in partners)
            pairs = [Pair(None, text, plate) for text, plate in zip(sample.texts, found, strict=True)]
        spare = [plate for index, plate in enumerate(plates) if index not in partners]
        matches.append(Match(outcome, _hits(plates, overlaps, least_iou) if outcome.searched else [], pairs, spare))
    return matches


def _overlaps(outcomes: Sequence[Outcome]) -> Iterator[Overlaps]:
    """Computed for all pictures in one call, as NumPy's overhead would outweigh the few boxes of each."""
    pairs = [(label.box, plate.box) for one in outcomes for label in one.sample.plates for plate in one.plates]
    boxes = np.array(pairs, np.float64).reshape(-1, 2, 4)
    values = iter(iou(boxes[:, 0], boxes[:, 1]).tolist())  # type: ignore[arg-type]
    for outcome in outcomes:
        yield [list(islice(values, len(outcome.plates))) for _ in outcome.sample.plates]


def _partners(overlaps: Overlaps, crop: bool) -> list[int | None]:
    """Each label in turn takes the free result that overlaps it most. In a crop, the box does not matter."""
    partners: list[int | None] = []
    for row in overlaps:
        free = [index for index, value in enumerate(row) if index not in partners and (crop or value >= TEXT_IOU)]
        partners.append(max(free, key=row.__getitem__, default=None))
    return partners


def _hits(plates: Sequence[Plate], overlaps: Overlaps, least_iou: float) -> list[Hit]:
    """Each result, from the highest score down, takes the free label that it overlaps most."""
    free = list(overlaps)
    hits = []
    for index in sorted(range(len(plates)), key=lambda index: -plates[index].score)[:MOST_DETECTIONS]:
        best, row = max(((overlap[index], row) for row, overlap in enumerate(free)), default=(0.0, 0))
        if best >= least_iou:
            del free[row]
        hits.append(Hit(plates[index].score, best if best >= least_iou else None))
    return hits
