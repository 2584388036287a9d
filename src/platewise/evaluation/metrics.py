"""The figures for a set of matched pictures."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from platewise.datasets.sample import Sample
from platewise.evaluation.curves import Bin, Ranked
from platewise.evaluation.intervals import Estimate, Numbers, bootstrap, mean, ratio
from platewise.evaluation.matching import Match
from platewise.evaluation.tallies import COUNTS, tally, votes
from platewise.text.spelling import fold


class Metric(NamedTuple):
    section: str
    title: str
    meaning: str


METRICS = {
    "precision": Metric("Detection", "precision", "boxes that hit a labelled plate"),
    "recall": Metric("Detection", "recall", "labelled plates that a box hits"),
    "f1": Metric("Detection", "F1", "the harmonic mean of the two"),
    "mean_iou": Metric("Detection", "mean IoU", "of the boxes that hit"),
    "ap": Metric("Detection", "AP", "average precision, as COCO computes it"),
    "mask_dice": Metric("Masks", "Dice", "of the mask cut at a half, as a mean over the photos with plates"),
    "mask_soft_dice": Metric("Masks", "soft Dice", "the same of the probabilities"),
    "mask_iou": Metric("Masks", "IoU", "of the mask cut at a half"),
    "mask_bce_dice": Metric("Masks", "BCE-Dice", "cross entropy plus one minus soft Dice; lower is better"),
    "mask_rmse": Metric("Mask likeness", "RMSE", "the root mean square error of the probabilities; lower is better"),
    "mask_ssim": Metric("Mask likeness", "SSIM", "structural similarity"),
    "mask_cosine": Metric("Mask likeness", "cosine", "of the angle between the mask and the labels' mask"),
    "mask_accuracy": Metric("Pixels", "accuracy", "pixels that are rightly taken for plate or background"),
    "mask_precision": Metric("Pixels", "precision", "pixels of the masks that lie on a plate"),
    "mask_recall": Metric("Pixels", "recall", "pixels of plates that the masks cover"),
    "mask_f1": Metric("Pixels", "F1", "the harmonic mean of the two"),
    "mask_auc": Metric("Pixels", "AUC", "the area under a photo's ROC curve"),
    "accuracy": Metric("Reading", "accuracy", "labelled texts read exactly, with O as 0 and I as 1"),
    "strict_accuracy": Metric("Reading", "strict", "the same, with no such allowance"),
    "vote_accuracy": Metric("Reading", "voted", "tracks whose commonest read is right"),
    "cer": Metric("Reading", "CER", "edits per labelled character"),
    "text_precision": Metric("Reading", "precision", "reads that are right"),
    "text_recall": Metric("Reading", "recall", "the same as accuracy"),
    "text_f1": Metric("Reading", "F1", "the harmonic mean of the two"),
    "char_precision": Metric("Characters", "precision", "characters read that the label has"),
    "char_recall": Metric("Characters", "recall", "labelled characters that the read has"),
    "char_f1": Metric("Characters", "F1", "the harmonic mean of the two"),
    "sure_share": Metric("Confidence", "sure", "labelled texts read with a confidence of 0.9 or more"),
    "sure_error": Metric("Confidence", "wrong if sure", "those reads that are wrong"),
    "ece": Metric("Confidence", "ECE", "the mean gap between confidence and accuracy, in ten bins"),
}


@dataclass(frozen=True)
class Summary:
    counts: dict[str, int]
    metrics: dict[str, Estimate]
    """Those of `METRICS` that these labels allow."""
    detection_curve: Numbers
    """Rows of (least score, precision, recall)."""
    reading_curve: Numbers
    """Rows of (least confidence, precision, recall), of the reads of labelled texts."""
    calibration: list[Bin]

    def to_dict(self) -> dict[str, Any]:
        return {
            "counts": self.counts,
            "metrics": {name: _rounded(estimate._asdict()) for name, estimate in self.metrics.items()},
            "calibration": [_rounded(part._asdict()) for part in self.calibration],
        }


def summarise(matches: Sequence[Match]) -> Summary:
    numbers: dict[object, int] = {}
    clusters = [numbers.setdefault(_cluster(match.outcome.sample), len(numbers)) for match in matches]
    sums = _sums(matches, clusters, len(numbers))
    members = list(zip(matches, clusters, strict=True))
    boxes = Ranked([(hit.score, hit.iou is not None, cluster) for match, cluster in members for hit in match.hits])
    reads = Ranked(
        [
            (pair.confidence, pair.is_right, cluster)
            for match, cluster in members
            for pair in match.text_pairs
            if pair.text
        ]
    )

    metrics: dict[str, Estimate | None] = {}
    if sums["boxes"].any():
        metrics |= _precision_recall_f1("", sums["hits"], sums["detections"], sums["boxes"])
        metrics["mean_iou"] = ratio(sums["overlap"], sums["hits"], counted=False)
        metrics["ap"] = bootstrap(
            lambda each: boxes.average_precision(float(each @ sums["boxes"]), each), sums["boxes"]
        )
    metrics |= _mask_metrics(sums)
    if sums["texts"].any():
        metrics |= _reading_metrics(sums, np.array(votes(matches), np.float64))
    if len(reads.scores):
        metrics["ece"] = bootstrap(reads.calibration_error, sums["answered"])
    return Summary(
        {name: int(sums[name].sum()) for name in COUNTS},
        {name: estimate for name in METRICS if (estimate := metrics.get(name))},
        boxes.thresholds(float(sums["boxes"].sum())),
        reads.thresholds(float(sums["texts"].sum())),
        reads.calibration_bins(),
    )


def summarise_by(matches: Sequence[Match], field: str) -> dict[str, Summary]:
    """A summary for each source, subset, split or script; none if all pictures have the same."""
    parts = defaultdict(list)
    for match in matches:
        parts[getattr(match.outcome.sample, field) or "(none)"].append(match)
    return {name: summarise(own) for name, own in sorted(parts.items())} if len(parts) > 1 else {}


def _cluster(sample: Sample) -> object:
    """The same for pictures of one vehicle, which are not independent trials."""
    if sample.track:
        return sample.source, sample.track
    return fold(min(sample.texts)) if sample.texts else sample.group or (sample.store, sample.image)


def _sums(matches: Sequence[Match], clusters: Sequence[int], size: int) -> dict[str, Numbers]:
    """Each tally, added up in each cluster."""
    columns: dict[str, list[float]] = defaultdict(lambda: [0.0] * size)
    for match, cluster in zip(matches, clusters, strict=True):
        for name, amount in tally(match):
            columns[name][cluster] += amount
    return defaultdict(lambda: np.zeros(size), {name: np.array(column) for name, column in columns.items()})


def _mask_metrics(sums: dict[str, Numbers]) -> dict[str, Estimate | None]:
    shares = ("mask_dice", "mask_soft_dice", "mask_iou", "mask_rmse", "mask_cosine", "mask_accuracy", "mask_auc")
    return {
        **{name: ratio(sums[name], sums[f"{name}_pictures"], counted=False) for name in shares},
        "mask_bce_dice": mean(sums["mask_bce_dice"], sums["mask_bce_dice_pictures"], 0, math.inf),
        "mask_ssim": mean(sums["mask_ssim"], sums["mask_ssim_pictures"], -1, 1),
        **_precision_recall_f1("mask_", sums["mask_right"], sums["mask_given"], sums["mask_labelled"], counted=False),
    }


def _reading_metrics(sums: dict[str, Numbers], voted_right: Numbers) -> dict[str, Estimate | None]:
    return {
        "accuracy": ratio(sums["read"], sums["texts"]),
        "strict_accuracy": ratio(sums["strict"], sums["texts"]),
        "vote_accuracy": ratio(voted_right, np.ones_like(voted_right)),
        "cer": ratio(sums["edits"], sums["signs"]),
        **_precision_recall_f1("text_", sums["read"], sums["given"], sums["texts"]),
        **_precision_recall_f1("char_", sums["signs_right"], sums["signs_given"], sums["signs"]),
        "sure_share": ratio(sums["sure"], sums["texts"]),
        "sure_error": ratio(sums["wrong"], sums["sure"]),
    }


def _precision_recall_f1(
    prefix: str, right: Numbers, given: Numbers, labelled: Numbers, *, counted: bool = True
) -> dict[str, Estimate | None]:
    return {
        f"{prefix}precision": ratio(right, given, counted=counted),
        f"{prefix}recall": ratio(right, labelled, counted=counted),
        f"{prefix}f1": ratio(2 * right, given + labelled, counted=counted),
    }


def _rounded(values: dict[str, float]) -> dict[str, float]:
    return {name: round(value, 5) for name, value in values.items()}
