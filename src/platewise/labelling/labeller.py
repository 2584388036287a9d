"""Giving one picture the labels that it lacks."""

import threading
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from platewise.datasets.placing import place_texts
from platewise.datasets.sample import PlateLabel, Sample
from platewise.errors import ModelError
from platewise.imaging.geometry import Box, Quad, iou, quad_to_box
from platewise.imaging.picture import Picture
from platewise.reading.devices import DEFAULT_DEVICE, loading_for
from platewise.reading.pipeline import Pipeline
from platewise.reading.protocols import Detection
from platewise.results.plate import SURE_CONFIDENCE, Plate, Point
from platewise.text.alphabet import FOREIGN

BY_MODEL = "model"
LEAST_IOU_OF_READ_CORNERS = 0.45

Outline = Callable[[Picture, Box], Quad | None]
"""Finds the corners of the plate in a box, if it can."""


def sam_outline(base: str, threads: int, device: str = DEFAULT_DEVICE) -> Outline:
    """Segment Anything is loaded for the first box: a detector that gives corners does without it."""
    turn = threading.Lock()

    @cache
    def load() -> Outline:
        try:
            from platewise.sam.outliner import Outliner
        except ModuleNotFoundError as error:
            raise ModelError(f"outlining needs {error.name}: pip install '.[sam]', or give --no-sam") from error
        with loading_for(device):
            return Outliner(base, threads).corners

    def outline(picture: Picture, box_xyxy: Box) -> Quad | None:
        with turn:
            corners = load()
        return corners(picture, box_xyxy)

    return outline


class Labeller:
    """What a label already says is never changed. Without `outline`, corners are those that the reader sees."""

    def __init__(self, pipeline: Pipeline, outline: Outline | None = None) -> None:
        self.pipeline, self._outline = pipeline, outline

    def label(self, sample: Sample, crop: bool = False) -> Sample:
        """A photo in which nothing is found stays unlabelled, or a missed plate would be taught as none.

        Raises ImageError.
        """
        picture = sample.load_picture()
        if crop:
            plates = sample.plates if sample.labelled else (PlateLabel((0, 0, *picture.size)),)
            read = [_with_text(one, self._read_crop(picture)) if _lacks_text(one) else one for one in plates]
            return replace(sample, plates=tuple(read), labelled=True)
        if sample.unplaced_texts:
            [sample] = place_texts([sample], self.pipeline)
            sample = replace(sample, plates=tuple(replace(plate, box_by=BY_MODEL) for plate in sample.plates))
        elif not sample.labelled:
            found = tuple(self._find(picture))
            return replace(sample, plates=found, labelled=bool(found))
        return replace(sample, plates=tuple(self._completed(picture, plate) for plate in sample.plates))

    def _find(self, picture: Picture) -> list[PlateLabel]:
        detections, labels = self.pipeline.locate(picture), []
        for detection, plate in zip(detections, self.pipeline.read_at(picture, detections), strict=True):
            if plate is not None:
                left, top, right, bottom = np.clip(plate.box, 0, picture.size * 2).tolist()
                if min(right - left, bottom - top) > 1:
                    label = PlateLabel((left, top, right, bottom), box_by=BY_MODEL)
                    labels.append(_with_text(self._with_corners(picture, label, plate, detection.corners), plate))
        return labels

    def _completed(self, picture: Picture, label: PlateLabel) -> PlateLabel:
        if label.quad is not None and not _lacks_text(label):
            return label
        corners = None if label.quad is None else np.array(label.quad, np.float32)
        [plate] = self.pipeline.read_at(picture, [Detection(np.array(label.box, np.float32), 1.0, corners)])
        if label.quad is None:
            label = self._with_corners(picture, label, plate)
        return _with_text(label, plate) if _lacks_text(label) else label

    def _with_corners(
        self, picture: Picture, label: PlateLabel, plate: Plate | None, detected: Quad | None = None
    ) -> PlateLabel:
        box, corners = np.array(label.box, np.float32), detected
        if corners is None and self._outline:
            corners = self._outline(picture, box)
        if corners is None and plate is not None and plate.confidence >= SURE_CONFIDENCE:
            seen = np.array(plate.corners, np.float32)
            corners = seen if iou(quad_to_box(seen), box) >= LEAST_IOU_OF_READ_CORNERS else None
        return label if corners is None else replace(label, quad=_points(corners), quad_by=BY_MODEL)

    def _read_crop(self, picture: Picture) -> Plate | None:
        return next(iter(self.pipeline.read(picture, crop=True)), None)


def _with_text(label: PlateLabel, plate: Plate | None) -> PlateLabel:
    if plate is None or not plate.text or FOREIGN in plate.text:
        return replace(label, confidence=0.0)
    return replace(label, text=plate.text, rows=plate.rows, text_by=BY_MODEL, confidence=plate.confidence)


def _lacks_text(label: PlateLabel) -> bool:
    return not label.text and not label.illegible


def _points(corners: Quad) -> tuple[Point, ...]:
    return tuple((x, y) for x, y in corners.tolist())
