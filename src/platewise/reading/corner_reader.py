"""Readers of kind `corners-ctc`: one network finds the plate's corners, and another reads it straightened."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from platewise.errors import ModelError
from platewise.imaging.geometry import Quad
from platewise.imaging.picture import Picture
from platewise.imaging.rows import as_line
from platewise.reading.cropping import crop_plate, in_detail, in_picture, is_plausible
from platewise.reading.folders import ONNX_FILE, ModelSpec
from platewise.reading.protocols import Reading
from platewise.reading.runtime import Network
from platewise.reading.workers import in_batches
from platewise.text import ctc
from platewise.text.alphabet import Alphabet
from platewise.text.hypothesis import Hypothesis

CORNERS_FILE = "corners.onnx"
CORNER_INPUT_SIZE, CORNER_MARGIN = (64, 32), (0.06, 0.12)
LEAST_LAYOUT_PROBABILITY = 0.1  # in doubt, a plate is read both as one row and as two


class CornerReader:
    """`rectify` and `split_rows` turn off the two uses of the corner model, to measure what they give."""

    def __init__(self, folder: Path, threads: int, *, rectify: bool = True, split_rows: bool = True) -> None:
        self._spec = ModelSpec.load(folder)
        if self._spec.design.get("pretrain"):
            raise ModelError(
                f"{folder}: only pre-trained, so it cannot read yet; "
                f"teach it texts with: platewise train reader DATA --from {folder} --out NEW"
            )
        self._alphabet, self._rectify, self._split_rows = Alphabet(self._spec.alphabet), rectify, split_rows
        self._finder = Network(folder / CORNERS_FILE, threads, {"corners": 2, "two_rows_logit": 1})
        self._reader = Network(folder / ONNX_FILE, threads, {"probabilities": len(self._spec.alphabet) + 1})

    def read(self, plates: Sequence[tuple[Picture, Quad]]) -> list[Reading]:
        batches = in_batches(plates, self._reader.best_batch)
        return [reading for batch in batches for reading in self._read_batch(batch)]

    def _read_batch(self, plates: Sequence[tuple[Picture, Quad]]) -> list[Reading]:
        size, margin = self._spec.input_size, self._spec.margin
        crops = np.stack([crop_plate(picture, quad, CORNER_INPUT_SIZE, CORNER_MARGIN) for picture, quad in plates])
        found, lines = [], []
        for (picture, quad), seen, logit in zip(plates, *self._finder.run(crops), strict=True):
            corners, layouts = self._corners(seen, quad), self._layouts(logit.item())
            plate = in_detail(picture, quad if corners is None else corners, size[0])
            lines += [as_line(*plate, size, margin, two_rows=rows == 2) for rows in layouts]
            found.append((corners, layouts))
        columns = iter(self._reader.run(np.stack(lines))[0])
        return [
            Reading(self._decode([(rows, share, next(columns)) for rows, share in layouts.items()]), corners)
            for corners, layouts in found
        ]

    def _corners(self, seen: Quad, quad: Quad) -> Quad | None:
        corners = in_picture(seen, quad, CORNER_MARGIN)
        return corners if self._rectify and is_plausible(corners) else None

    def _layouts(self, two_rows_logit: float) -> dict[int, float]:
        """The numbers of rows that are worth trying, and their probabilities."""
        two = (1 + math.tanh(two_rows_logit / 2)) / 2 if self._split_rows else 0
        if min(two, 1 - two) >= LEAST_LAYOUT_PROBABILITY:
            return {1: 1 - two, 2: two}
        return {2 if two > 1 - two else 1: 1.0}

    def _decode(self, lines: Sequence[tuple[int, float, NDArray[np.float32]]]) -> list[Hypothesis]:
        """Pool one plate's lines, each given as its rows, their probability and its columns."""
        by_text: dict[str, Hypothesis] = {}
        for rows, share, columns in sorted(lines, key=lambda line: -line[1]):
            for found in ctc.decode(columns.reshape(rows, -1, columns.shape[1]), self._alphabet):
                known = by_text.get(found.text, found._replace(probability=0.0))
                by_text[found.text] = known._replace(probability=known.probability + share * found.probability)
        return sorted(by_text.values(), key=lambda hypothesis: -hypothesis.probability)
