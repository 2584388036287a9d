"""Readers of kind `ctc`: a straightened crop in; class probabilities per row and column, and corners, out."""

import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from platewise.imaging.geometry import Image, Quad
from platewise.imaging.picture import Picture
from platewise.imaging.warping import crop_to_picture, straighten
from platewise.reading.folders import ONNX_FILE, ModelSpec
from platewise.reading.protocols import Reading
from platewise.reading.runtime import Network
from platewise.text import ctc
from platewise.text.alphabet import Alphabet


class CtcReader:
    def __init__(self, folder: Path, threads: int) -> None:
        self._spec = ModelSpec.load(folder)
        self._alphabet = Alphabet(self._spec.alphabet)
        self._network = Network(folder / ONNX_FILE, threads, {"probabilities": len(self._spec.alphabet) + 1})

    def read(self, plates: Sequence[tuple[Picture, Quad]]) -> list[Reading]:
        readings = []
        for start in range(0, len(plates), self._network.best_batch):
            batch = plates[start : start + self._network.best_batch]
            outputs = self._network.run(np.stack([self._crop(picture, quad) for picture, quad in batch]))
            for (_, quad), probabilities, corners in zip(batch, *outputs, strict=True):
                readings.append(Reading(ctc.decode(probabilities, self._alphabet), self._in_picture(corners, quad)))
        return readings

    def _crop(self, picture: Picture, quad: Quad) -> Image:
        rgb, scale = picture.at_least(self._spec.input_size[0] / max(math.dist(quad[0], quad[1]), 1))
        return straighten(rgb, quad * np.float32(scale), self._spec.input_size, self._spec.margin)

    def _in_picture(self, corners: Quad, quad: Quad) -> Quad:
        """Move corners from the network's -1..1 across the crop to pixels of the picture."""
        in_crop = (corners + 1) / 2 * np.array(self._spec.input_size)
        homography = crop_to_picture(quad, self._spec.input_size, self._spec.margin)
        return cv2.perspectiveTransform(in_crop[None], homography)[0].astype(np.float32)
