"""Readers of kind `ctc`: a straightened crop in; class probabilities per row and column, and corners, out."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from platewise.imaging.geometry import Quad
from platewise.imaging.picture import Picture
from platewise.reading.cropping import crop_plate, in_picture
from platewise.reading.folders import ONNX_FILE, ModelSpec
from platewise.reading.protocols import Reading
from platewise.reading.runtime import Network
from platewise.reading.workers import in_batches
from platewise.text import ctc
from platewise.text.alphabet import Alphabet


class CtcReader:
    def __init__(self, folder: Path, threads: int) -> None:
        self._spec = ModelSpec.load(folder)
        self._alphabet = Alphabet(self._spec.alphabet)
        self._network = Network(folder / ONNX_FILE, threads, {"probabilities": len(self._spec.alphabet) + 1})

    def read(self, plates: Sequence[tuple[Picture, Quad]]) -> list[Reading]:
        size, margin = self._spec.input_size, self._spec.margin
        readings = []
        for batch in in_batches(plates, self._network.best_batch):
            outputs = self._network.run(np.stack([crop_plate(picture, quad, size, margin) for picture, quad in batch]))
            for (_, quad), probabilities, corners in zip(batch, *outputs, strict=True):
                hypotheses = ctc.decode(probabilities, self._alphabet)
                readings.append(Reading(hypotheses, in_picture(corners, quad, margin)))
        return readings
