"""Detectors of kind `boxes`: a picture of any size in; a score and a box for each cell out.

The search has three parts. An overview shows the whole picture, so small that plates are only just noticed. Each
small or doubtful find then gets a close-up, which settles its score and box. A distant view finds plates that are too
large in the overview.
"""

import math
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from platewise.errors import ModelError
from platewise.imaging.geometry import Box, Image, area, box_to_quad, containment, intersection, iou
from platewise.imaging.picture import Picture
from platewise.imaging.warping import shrink
from platewise.reading.folders import ONNX_FILE, ModelSpec
from platewise.reading.protocols import Detection
from platewise.reading.runtime import Network

STRIDE = 32
PADDING_GREY = (114, 114, 114)

# The network notices plates from 18 px wide, boxes them well from 48 px, and has seen none over 370 px.
LEAST_OVERVIEW_SCALE = 1 / 3  # so that a plate of 60 px is noticed in any picture up to 13 megapixels
MOST_OVERVIEW_PIXELS = 1_500_000
WELL_SEEN_WIDTH, TOO_WIDE = 48, 340
HINT_SCORE, SURE_SCORE = 0.08, 0.75
CLOSE_UP_SIZE, CLOSE_UP_PLATE_WIDTH = (128, 96), 52
PIXELS_PER_DOUBT = 25_000  # of the overview: bounds the time that a cluttered picture can take
DISTANT_SIDE, DISTANT_BORDER = 160, 32


class BoxDetector:
    def __init__(self, folder: Path, threads: int) -> None:
        self._usual_pixels = math.prod(ModelSpec.load(folder).input_size)
        self._network = Network(folder / ONNX_FILE, threads)
        if not self._network.output_shape("boxes"):
            raise ModelError(f"{folder / ONNX_FILE}: not a detector, as it has no output called boxes")

    def detect(self, picture: Picture, threshold: float) -> list[Detection]:
        scale = self._overview_scale(picture)
        rgb, decoded_scale = picture.at_least(scale)
        overview = shrink(rgb, scale / decoded_scale)
        hints = self._search(overview, picture, min(HINT_SCORE, threshold))
        hints = hints[: sum(hint.score >= 0.5 for hint in hints) + 4 + overview[..., 0].size // PIXELS_PER_DOUBT]
        found = [hint if _is_settled(hint, scale) else self._close_up(picture, hint) for hint in hints]

        longest = max(overview.shape)
        if not any(plate.score >= SURE_SCORE for plate in found) or longest > 2 * TOO_WIDE:
            distant = shrink(overview, min(1, DISTANT_SIDE / longest))
            found += [
                plate
                for plate in self._search(distant, picture, threshold, DISTANT_BORDER)
                if _longer_side(plate.box_xyxy) > 0.2 * max(picture.size)
            ]
        found = [plate for plate in found if plate.score >= threshold]
        return _distinct(found)

    def _overview_scale(self, picture: Picture) -> float:
        pixels = math.prod(picture.size)
        wanted = min(max(pixels * LEAST_OVERVIEW_SCALE**2, self._usual_pixels), MOST_OVERVIEW_PIXELS, pixels)
        return math.sqrt(wanted / pixels)

    def _search(self, view: Image, picture: Picture, threshold: float, border: int = 0) -> list[Detection]:
        """Search a resized copy of the whole picture."""
        scores, boxes = self._run(view, border)
        to_picture = np.tile(np.divide(picture.size, view.shape[1::-1]), 2).astype(np.float32)
        likely = scores >= threshold
        return _merge_cells(scores[likely], boxes[likely] * to_picture, picture)

    def _close_up(self, picture: Picture, hint: Detection) -> Detection:
        scale = CLOSE_UP_PLATE_WIDTH / max(_longer_side(hint.box_xyxy), 16)
        rgb, decoded_scale = picture.at_least(scale)
        centre, reach = box_to_quad(hint.box_xyxy).mean(0), np.divide(CLOSE_UP_SIZE, 2 * scale)
        x0, y0 = np.maximum((centre - reach) * decoded_scale, 0).astype(int)
        x1, y1 = np.ceil((centre + reach) * decoded_scale).astype(int)
        region = rgb[y0:y1, x0:x1]
        view = shrink(region, scale / decoded_scale)[: CLOSE_UP_SIZE[1] + 4, : CLOSE_UP_SIZE[0] + 4]
        scores, boxes = self._run(view[: CLOSE_UP_SIZE[1], : CLOSE_UP_SIZE[0]])
        boxes = (boxes / scale + np.array([x0, y0, x0, y0]) / decoded_scale).astype(np.float32)
        same = (scores >= HINT_SCORE) & (containment(boxes, hint.box_xyxy) > 0.3)
        seen = _merge_cells(scores[same], boxes[same], picture)
        return seen[0] if seen else Detection(hint.box_xyxy, 0.0)

    def _run(self, view: Image, border: int = 0) -> tuple[NDArray[np.float32], Box]:
        below, right = (border + -(side + 2 * border) % STRIDE for side in view.shape[:2])
        padded = cv2.copyMakeBorder(view, border, below, border, right, cv2.BORDER_CONSTANT, value=PADDING_GREY)
        scores, boxes = self._network.run(np.asarray(padded, np.uint8)[None])
        return scores[0], boxes[0] - border


def _is_settled(hint: Detection, scale: float) -> bool:
    return hint.score >= SURE_SCORE and _longer_side(hint.box_xyxy) * scale >= WELL_SEEN_WIDTH


def _longer_side(box: Box) -> float:
    return float(max(box[2] - box[0], box[3] - box[1]))


def _merge_cells(scores: NDArray[np.float32], boxes: Box, picture: Picture) -> list[Detection]:
    """Many cells see each plate. The best one gives its score, and all that agree with it vote on its box."""
    boxes = intersection(boxes, np.array([[0, 0, *picture.size]], np.float32))
    inside = area(boxes) >= 1
    scores, boxes, found = scores[inside], boxes[inside], []
    while len(scores):
        best = scores.argmax()
        weights = np.square(scores) * (iou(boxes, boxes[best]) > 0.6)
        found.append(Detection(weights @ boxes / weights.sum(), float(scores[best])))
        others = containment(boxes, boxes[best]) < 0.5
        scores, boxes = scores[others], boxes[others]
    return found


def _distinct(detections: list[Detection]) -> list[Detection]:
    kept: list[Detection] = []
    for detection in sorted(detections, key=lambda detection: -detection.score):
        if not kept or containment(np.stack([other.box_xyxy for other in kept]), detection.box_xyxy).max() < 0.5:
            kept.append(detection)
    return kept
