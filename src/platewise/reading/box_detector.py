"""Detectors of kind `boxes`: a picture of any size in; a score and a box for each cell out.

The search has three parts. An overview shows the whole picture, so small that plates are only just noticed. Each
small or doubtful find then gets a close-up, which settles its score and box. A distant view finds plates that are too
large in the overview.
"""

import math
from collections.abc import Iterator
from itertools import compress, groupby
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from platewise.imaging.geometry import Box, Image, Size, area, containment, intersection
from platewise.imaging.picture import Picture
from platewise.imaging.warping import resize, shrink
from platewise.reading.folders import ONNX_FILE, ModelSpec
from platewise.reading.protocols import Detection
from platewise.reading.runtime import Network
from platewise.reading.workers import in_batches

STRIDE = 32
COARSE_STRIDE = 128  # leaves few shapes, for a device that is slow to change them
PADDING_GREY = (114, 114, 114)

# The network notices plates from 18 px wide, judges and boxes them well from 40 px, and has seen none over 370 px.
WELL_SEEN_WIDTH, DOUBTFULLY_WIDE = 40, 220
LEAST_OVERVIEW_SCALE = 1 / 3  # so that a plate of 60 px is noticed in any picture up to 13 megapixels
MOST_OVERVIEW_PIXELS = 1_500_000
# Beyond 1080p, plates at the limit of sight are the point, and close-ups in int8 lose 1% of them.
MOST_PIXELS_FOR_INT8 = 2_500_000
HINT_SCORE, SURE_SCORE = 0.14, 0.78
PIXELS_PER_DOUBT = 25_000  # of the overview: bounds the close-ups, and so the time, that a cluttered picture takes
CLOSE_UP_SIZE, CLOSE_UP_PLATE_WIDTH = (128, 96), 52
# A close-up lacks context and takes many signs for plates, so the overview has a say: the more, the better it saw.
OVERVIEW_SAY_BY_WIDTH = {20: 0.2, WELL_SEEN_WIDTH: 0.55}
DISTANT_SIDE, DISTANT_BORDER = 160, 32
FILLS_FRAME = 0.7
SAME_BOX_IOU, SAME_PLATE_OVERLAP = 0.6, 0.5

Scores = NDArray[np.float32]


class BoxDetector:
    def __init__(self, folder: Path, threads: int) -> None:
        self._usual_pixels = math.prod(ModelSpec.load(folder).input_size)
        self._network = Network(folder / ONNX_FILE, threads, {"boxes": 4})
        self._float_network = self._network.in_float()

    def detect(self, picture: Picture, threshold: float) -> list[Detection]:
        scale = self._overview_scale(picture)
        overview = resize(picture.at_least(scale)[0], _on_stride(picture.size, scale))
        hints = self._search(overview, picture, min(HINT_SCORE, threshold / 2))
        most = sum(hint.score >= 0.5 for hint in hints) + 2 + overview[..., 0].size // PIXELS_PER_DOUBT
        found = self._settled(picture, hints[:most], scale, threshold)

        is_sure = any(plate.score >= SURE_SCORE for plate in found)
        widest = max((_longer_side(hint.box_xyxy) * scale for hint in hints), default=0)
        if not is_sure or widest > DOUBTFULLY_WIDE or max(overview.shape) > 3 * DOUBTFULLY_WIDE:
            large = self._from_afar(overview, picture, threshold)
            found = large + [plate for plate in found if not any(_is_piece(plate, whole) for whole in large)]
        return distinct([plate for plate in found if plate.score >= threshold])

    def _overview_scale(self, picture: Picture) -> float:
        pixels = math.prod(picture.size)
        wanted = min(max(pixels * LEAST_OVERVIEW_SCALE**2, self._usual_pixels), MOST_OVERVIEW_PIXELS, pixels)
        return math.sqrt(wanted / pixels)

    def _search(self, view: Image, picture: Picture, threshold: float, border: int = 0) -> list[Detection]:
        """Search a resized copy of the whole picture."""
        [(scores, boxes)] = _run(self._network, [view], border)
        to_picture = np.array([picture.size[0] / view.shape[1], picture.size[1] / view.shape[0]] * 2, np.float32)
        likely = scores >= threshold
        return list(merge_cells(scores[likely], boxes[likely] * to_picture, picture))

    def _from_afar(self, overview: Image, picture: Picture, threshold: float) -> list[Detection]:
        """The plates that are too large for the overview, or that have no surroundings in it."""
        longest = max(overview.shape)
        seen = self._search(shrink(overview, min(1, DISTANT_SIDE / longest)), picture, threshold, DISTANT_BORDER)
        least_width = min(DOUBTFULLY_WIDE / longest, FILLS_FRAME) * max(picture.size)
        return [plate for plate in seen if _longer_side(plate.box_xyxy) > least_width]

    def _settled(self, picture: Picture, hints: list[Detection], scale: float, threshold: float) -> list[Detection]:
        """`scale` is the overview's."""
        widths = [_longer_side(hint.box_xyxy) * scale for hint in hints]
        says = np.interp(widths, list(OVERVIEW_SAY_BY_WIDTH), list(OVERVIEW_SAY_BY_WIDTH.values())).tolist()
        close_ups = {
            place: _CloseUp.of(picture, hint)
            for place, hint in enumerate(hints)
            if hint.score < SURE_SCORE or widths[place] < WELL_SEEN_WIDTH
            if hint.score >= says[place] * threshold  # or else no close-up is likely to lift it that far
        }
        network = self._float_network if math.prod(picture.size) > MOST_PIXELS_FOR_INT8 else self._network
        cells = _run(network, [close_up.view for close_up in close_ups.values()])
        settled = list(hints)
        for (place, close_up), (scores, boxes) in zip(close_ups.items(), cells, strict=True):
            hint, say = hints[place], says[place]
            near = close_up.find(hint, scores, boxes, picture)
            settled[place] = Detection(near.box_xyxy, say * hint.score + (1 - say) * near.score)
        return settled


class _CloseUp(NamedTuple):
    view: Image
    scale: float
    origin_xyxy: Box
    """Of the view in the picture, once for each corner of a box."""

    @classmethod
    def of(cls, picture: Picture, hint: Detection) -> "_CloseUp":
        scale = CLOSE_UP_PLATE_WIDTH / max(_longer_side(hint.box_xyxy), CLOSE_UP_PLATE_WIDTH / 3)
        # Half the detail is enough to judge by, and it may spare decoding a JPEG again.
        rgb, decoded_scale = picture.at_least(min(scale, 1) / 2)
        left, top, right, bottom = hint.box_xyxy.tolist()
        x, y, across, down = (left + right) / 2, (top + bottom) / 2, *(side / 2 / scale for side in CLOSE_UP_SIZE)
        x0, y0 = (max(int(start * decoded_scale), 0) for start in (x - across, y - down))
        x1, y1 = (math.ceil(end * decoded_scale) for end in (x + across, y + down))
        view = shrink(rgb[y0:y1, x0:x1], scale / decoded_scale)[: CLOSE_UP_SIZE[1], : CLOSE_UP_SIZE[0]]
        return cls(view, scale, np.array([x0, y0, x0, y0], np.float32) / decoded_scale)

    def find(self, hint: Detection, scores: Scores, boxes: Box, picture: Picture) -> Detection:
        likely = scores >= HINT_SCORE
        boxes = (boxes[likely] / self.scale + self.origin_xyxy).astype(np.float32)
        same = containment(boxes, hint.box_xyxy) > 0.3
        return next(merge_cells(scores[likely][same], boxes[same], picture), Detection(hint.box_xyxy, 0.0))


def _run(network: Network, views: list[Image], border: int = 0) -> Iterator[tuple[Scores, Box]]:
    """Each view's cells. Neighbours of one size share a batch."""
    stride = COARSE_STRIDE if network.fixed_shapes else STRIDE
    for _, alike in groupby((_padded(view, border, stride) for view in views), np.shape):
        for batch in in_batches(alike, network.best_batch):
            scores, boxes = network.run(np.stack(batch) if len(batch) > 1 else batch[0][None])
            yield from zip(scores, boxes - border if border else boxes, strict=True)


def _padded(view: Image, border: int, stride: int) -> Image:
    below, right = (border + -(side + 2 * border) % stride for side in view.shape[:2])
    if below == right == 0:
        return view
    padded = cv2.copyMakeBorder(view, border, below, border, right, cv2.BORDER_CONSTANT, value=PADDING_GREY)
    return np.asarray(padded, np.uint8)


def _on_stride(size: Size, scale: float) -> Size:
    """Stretch each side a little, to a multiple of the stride, so that no time goes to padding."""
    width, height = (
        round(side * scale / STRIDE) * STRIDE if side * scale > 5 * STRIDE else math.ceil(side * scale) for side in size
    )
    return width, height


def _longer_side(box: Box) -> float:
    left, top, right, bottom = box.tolist()
    return max(right - left, bottom - top)


def _is_piece(part: Detection, whole: Detection) -> bool:
    """Whether `part` is just some of the characters of a large plate."""
    share = area(part.box_xyxy) / area(whole.box_xyxy)
    is_inside = containment(part.box_xyxy, whole.box_xyxy) > SAME_PLATE_OVERLAP
    return bool(is_inside and 0.1 < share < 0.9 and whole.score > part.score - 0.15)


def merge_cells(scores: Scores, boxes: Box, picture: Picture) -> Iterator[Detection]:
    """Many cells see each plate. The best one gives its score, and all that agree with it vote on its box."""
    boxes = np.minimum(np.maximum(boxes, 0), np.array(picture.size * 2, np.float32))
    areas = area(boxes)
    scores = scores * (areas >= 1)
    while len(scores) and scores[best := scores.argmax()] > 0:
        common = area(intersection(boxes, boxes[best]))
        weights = scores * scores * (common > SAME_BOX_IOU * (areas + areas[best] - common))
        yield Detection(weights @ boxes / weights.sum(), float(scores[best]))
        scores = scores * (common < SAME_PLATE_OVERLAP * np.minimum(areas, areas[best]))


def distinct(detections: list[Detection]) -> list[Detection]:
    if len(detections) < 2:
        return detections
    ranked = sorted(detections, key=lambda detection: -detection.score)
    boxes = np.array([detection.box_xyxy for detection in ranked])
    is_kept = np.zeros(len(ranked), bool)
    for place, is_same in enumerate(containment(boxes[:, None], boxes) >= SAME_PLATE_OVERLAP):
        is_kept[place] = not is_same[is_kept].any()
    return list(compress(ranked, is_kept))
