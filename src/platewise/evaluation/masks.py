"""Comparing a picture's mask with its labels, pixel by pixel, as PlateSegFL does."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from platewise.datasets.sample import PlateLabel
from platewise.imaging.geometry import Size, box_to_quad
from platewise.imaging.masks import Mask, fill_polygons
from platewise.results import Plate

MaskScores = dict[str, float]
"""One picture's figures by name. Those that mean nothing for it, as Dice where there is no plate, are absent."""

MISSED: MaskScores = dict.fromkeys(("dice", "soft_dice", "iou", "cosine"), 0.0)
"""For a picture with plates that cannot be read."""
LONGEST_SIDE = 1024  # a larger picture is compared at this size
_LEAST_PROBABILITY = 1e-7  # as in Keras; a sure mistake would otherwise cost infinitely much
_SSIM_WINDOW, _SSIM_SIGMA, _SSIM_C1, _SSIM_C2 = 11, 1.5, 0.01**2, 0.03**2  # Wang et al.'s


def score_mask(labels: Sequence[PlateLabel], size: Size, mask: Mask) -> MaskScores:
    """`mask` may have any size, and spans the picture."""
    grid = _grid(size)
    finer = mask.shape[1] > grid[0] and mask.shape[0] > grid[1]
    resized = cv2.resize(mask, grid, interpolation=cv2.INTER_AREA if finer else cv2.INTER_LINEAR)
    truth = _filled([np.array(label.polygon) for label in labels], size)
    return compare_masks(truth, np.clip(resized, 0, 1).astype(np.float32, copy=False))


def filled_boxes(plates: Sequence[Plate], size: Size) -> Mask:
    """The mask of a detector that gives only boxes."""
    return _filled([box_to_quad(plate.box) for plate in plates], size).astype(np.float32)


def compare_masks(truth: NDArray[np.bool_], mask: Mask) -> MaskScores:
    inside, outside = mask[truth], mask[~truth]
    right = np.count_nonzero(inside > 0.5)
    given, labelled = right + np.count_nonzero(outside > 0.5), len(inside)
    scores = {
        "rmse": math.sqrt(_total(np.square(mask - truth)) / mask.size),
        "ssim": _similarity(truth.astype(np.float32), mask),
        "accuracy": 1 - (given + labelled - 2 * right) / mask.size,
        # As shares of the picture, so that a large one counts for no more than a small one.
        "right": right / mask.size,
        "given": given / mask.size,
        "labelled": labelled / mask.size,
    }
    if not labelled:
        return scores
    soft_dice = 2 * _total(inside) / (labelled + _total(mask))
    surprise = -sum(_total(np.log(np.maximum(chances, _LEAST_PROBABILITY))) for chances in (inside, 1 - outside))
    scores |= {
        "dice": 2 * right / (given + labelled),
        "soft_dice": soft_dice,
        "iou": right / (given + labelled - right),
        "bce_dice": surprise / mask.size + 1 - soft_dice,
        "cosine": _total(inside) / (math.sqrt(labelled * _total(np.square(mask))) or 1),
    }
    return scores | ({"auc": _area_under_curve(inside, outside)} if len(outside) else {})


def _grid(size: Size) -> Size:
    scale = min(1, LONGEST_SIDE / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _filled(polygons: Sequence[NDArray[np.floating]], size: Size) -> NDArray[np.bool_]:
    grid = _grid(size)
    return fill_polygons([polygon * np.divide(grid, size) for polygon in polygons], grid) > 0.5


def _total(values: NDArray[np.floating]) -> float:
    return float(values.sum(dtype=np.float64))


def _area_under_curve(inside: Mask, outside: Mask) -> float:
    """How often a pixel of a plate is likelier than one of the background. A tie counts half."""
    inside, outside = np.sort(inside), np.sort(outside)
    beaten = np.searchsorted(outside, inside, "left") + np.searchsorted(outside, inside, "right")
    return float(beaten.mean()) / (2 * len(outside))


def _similarity(a: Mask, b: Mask) -> float:
    """SSIM, over the windows that lie wholly in the picture."""

    def local_mean(values: Mask) -> Mask:
        edge = (min(_SSIM_WINDOW, *values.shape) - 1) // 2
        blurred = cv2.GaussianBlur(values, (_SSIM_WINDOW, _SSIM_WINDOW), _SSIM_SIGMA)
        return np.asarray(blurred[edge : values.shape[0] - edge, edge : values.shape[1] - edge], np.float32)

    mean_a, mean_b = local_mean(a), local_mean(b)
    product, squares = mean_a * mean_b, mean_a * mean_a + mean_b * mean_b
    covariance, variances = local_mean(a * b) - product, local_mean(a * a + b * b) - squares
    each = (2 * product + _SSIM_C1) * (2 * covariance + _SSIM_C2) / ((squares + _SSIM_C1) * (variances + _SSIM_C2))
    return _total(each) / each.size
