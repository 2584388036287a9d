"""Readers of kind `sequence`: a crop in; class probabilities for each step of one or two attention decoders out."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from platewise.imaging.geometry import Quad
from platewise.imaging.picture import Picture
from platewise.reading.cropping import crop_plate
from platewise.reading.folders import ONNX_FILE, ModelSpec
from platewise.reading.protocols import Reading
from platewise.reading.runtime import Network
from platewise.reading.workers import in_batches
from platewise.text import steps
from platewise.text.alphabet import Alphabet


class SequenceReader:
    def __init__(self, folder: Path, threads: int) -> None:
        self._spec = ModelSpec.load(folder)
        self._alphabet = Alphabet(self._spec.alphabet)
        self._network = Network(folder / ONNX_FILE, threads, {"probabilities": len(self._spec.alphabet) + 1})

    def read(self, plates: Sequence[tuple[Picture, Quad]]) -> list[Reading]:
        size, margin, readings = self._spec.input_size, self._spec.margin, []
        for batch in in_batches(plates, self._network.best_batch):
            crops = [crop_plate(picture, quad, size, margin) for picture, quad in batch]
            for probabilities, upper in zip(*self._network.run(np.stack(crops)), strict=True):
                readings.append(Reading(steps.decode(probabilities, upper, self._alphabet)))
        return readings
