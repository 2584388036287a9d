"""Metrics that rank results: average precision, and the calibration of confidences."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from platewise.evaluation.intervals import Numbers

_RECALL_STEPS = np.linspace(0, 1, 101)  # COCO's
_CONFIDENCE_BINS = 10


class Bin(NamedTuple):
    confidence: float
    accuracy: float
    reads: int


class Ranked:
    """Results, each right or wrong and from some cluster of pictures, from the highest score down."""

    def __init__(self, results: Sequence[tuple[float, bool, int]]) -> None:
        table = np.array(results, np.float64).reshape(-1, 3)
        table = table[np.argsort(-table[:, 0], kind="stable")]
        self.scores, self._right, self._clusters = table[:, 0].copy(), table[:, 1].copy(), table[:, 2].astype(np.intp)
        self._bins = np.minimum((self.scores * _CONFIDENCE_BINS).astype(np.intp), _CONFIDENCE_BINS - 1)

    def precision_recall(self, labelled: float, weights: Numbers | None = None) -> tuple[Numbers, Numbers]:
        """After each result. `labelled` is how many there are to find, and `weights` has one for each cluster."""
        each = np.ones(len(self.scores)) if weights is None else weights[self._clusters]
        right = np.cumsum(each * self._right)
        return right / np.maximum(np.cumsum(each), 1), right / max(labelled, 1)

    def average_precision(self, labelled: float, weights: Numbers | None = None) -> float:
        """COCO's: the mean, over 101 recalls, of the best precision at that recall or more."""
        precision, recall = self.precision_recall(labelled, weights)
        best_from_here = np.append(np.maximum.accumulate(precision[::-1])[::-1], 0)
        return float(best_from_here[np.searchsorted(recall, _RECALL_STEPS)].mean())

    def thresholds(self, labelled: float) -> Numbers:
        """A row of (score, precision, recall) for each distinct score: what keeping that score or more gives."""
        last_of_its_score = np.diff(self.scores, append=-1) != 0
        return np.column_stack([self.scores, *self.precision_recall(labelled)])[last_of_its_score]

    def calibration_error(self, weights: Numbers) -> float:
        """The gap between confidence and accuracy in each bin, averaged over the results."""
        each = weights[self._clusters]
        return float(np.abs(np.bincount(self._bins, each * (self.scores - self._right))).sum() / max(each.sum(), 1))

    def calibration_bins(self) -> list[Bin]:
        members = (self._bins == index for index in np.unique(self._bins))
        return [Bin(float(self.scores[own].mean()), float(self._right[own].mean()), int(own.sum())) for own in members]
