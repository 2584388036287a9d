"""Asking SAM for one thing in a picture, by points or a box."""

import cv2
import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from platewise.errors import OptionError
from platewise.imaging.geometry import iou
from platewise.imaging.masks import Region, find_regions
from platewise.imaging.picture import Picture
from platewise.networks.samlp import NO_PROMPT, OFF_PLATE, ON_PLATE, best_masks
from platewise.sam.running import RunningSam

Points = NDArray[np.float32]


def pointed_region(
    sam: RunningSam, picture: Picture, on: ArrayLike = (), off: ArrayLike = (), box_xyxy: ArrayLike = ()
) -> Region | None:
    """The part of SAM's best mask that fits the prompt: an adapted SAM marks the picture's other plates too."""
    on, off, box = _points(on, "on"), _points(off, "off"), _points(box_xyxy, "box_xyxy")
    if len(box) and (len(box) != 2 or (box[1] <= box[0]).any()):
        raise OptionError("box_xyxy must be left, top, right, bottom")
    if not len(on) and not len(box):
        raise OptionError("give a point on the plate, or a box round it")

    prompt = NO_PROMPT
    if len(on) or len(off):
        points = sam.in_input(np.concatenate([on, off]), picture)
        labels = torch.tensor([[ON_PLATE] * len(on) + [OFF_PLATE] * len(off)], device=points.device)
        prompt = prompt._replace(points=points, labels=labels)
    if len(box):
        prompt = prompt._replace(boxes=sam.in_input(box, picture).flatten(1))
    with sam.embedded(picture) as embedding:
        [mask] = sam.probabilities(best_masks(*sam.network.decode(embedding, prompt)), picture)

    def fit(region: Region) -> float:
        overlap = float(iou(region.box_xyxy, box.ravel())) if len(box) else 0
        return overlap + _inside(region, on) - _inside(region, off)

    return max((region for region in find_regions(mask, picture.size) if fit(region) > 0), key=fit, default=None)


def _points(given: ArrayLike, name: str) -> Points:
    try:
        return np.asarray_chkfinite(given, np.float32).reshape(-1, 2)
    except (TypeError, ValueError):
        raise OptionError(f"{name} must be pairs of numbers, x and y, not {given!r}") from None


def _inside(region: Region, points: Points) -> int:
    return sum(cv2.pointPolygonTest(region.corners, point, False) >= 0 for point in points.tolist())
