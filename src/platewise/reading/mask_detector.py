"""Detectors of kind `masks`: the whole picture in, stretched to one size; a probability for each pixel out."""

from pathlib import Path
from typing import Protocol, runtime_checkable

import numpy as np

from platewise.imaging.geometry import Image, Size
from platewise.imaging.masks import Mask, find_regions
from platewise.imaging.picture import Picture
from platewise.imaging.warping import resize
from platewise.reading.folders import ONNX_FILE, ModelSpec
from platewise.reading.protocols import Detection
from platewise.reading.runtime import Network

EDGE_PROBABILITY = 0.5


@runtime_checkable
class Segmenter(Protocol):
    """A detector that can also say how likely each pixel is to show a plate."""

    def segment(self, picture: Picture) -> Mask:
        """A mask of any size, which spans the whole picture."""
        ...


class MaskDetector:
    def __init__(self, folder: Path, threads: int) -> None:
        self._size = ModelSpec.load(folder).input_size
        self._network = Network(folder / ONNX_FILE, threads, {"mask": self._size[0]})

    def segment(self, picture: Picture) -> Mask:
        return np.asarray(self._network.run(stretch(picture, self._size)[None])[0][0], np.float32)

    def detect(self, picture: Picture, threshold: float) -> list[Detection]:
        return detections_in(self.segment(picture), picture.size, threshold)


def stretch(picture: Picture, size: Size) -> Image:
    """The whole picture at `size`, whatever its own aspect."""
    return resize(picture.at_least(max(size[0] / picture.size[0], size[1] / picture.size[1]))[0], size)


def detections_in(mask: Mask, size: Size, threshold: float) -> list[Detection]:
    """The plates in a mask that spans a picture of `size`, scored by their mean probability."""
    # Even the faintest smudge has a mean probability above the edge's, so that is where scores start from 0.
    scored = (
        Detection(found.box_xyxy, (found.score - EDGE_PROBABILITY) / (1 - EDGE_PROBABILITY), found.corners)
        for found in find_regions(mask, size, cut=EDGE_PROBABILITY)
    )
    return [one for one in scored if one.score >= threshold]
