"""One drawn crop serves both networks: shrunk for the corner model, and straightened into a line for the reader."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from platewise.imaging.geometry import Image, Quad, box_to_quad, quad_to_box
from platewise.imaging.rows import as_line
from platewise.networks.separable_ctc import INPUT_SIZE
from platewise.reading.corner_reader import CORNER_INPUT_SIZE
from platewise.training.reader.batches import ReaderBatches
from platewise.training.reader.targets import ROW_BREAK
from platewise.training.recipe import Arrays

CROP_SIZE = (128, 48)
CORNER_ERROR = np.array([0.025, 0.06])  # what the corner model will miss by, with the crop spanning -1..1
UNSTRAIGHTENED_SHARE = 0.08


@dataclass(frozen=True)
class LineBatches:
    crops: ReaderBatches
    margin: tuple[float, float]

    def __call__(self, rng: np.random.Generator) -> Arrays:
        batch = self.crops(rng)
        breaks = batch["targets"] == ROW_BREAK
        two_rows = breaks[:, 1:].any(1)
        corners = np.stack([_as_if_found(quad, rng) for quad in batch["corners"]])
        return batch | {
            "crops": shrunk(batch["crops"]),
            "lines": lines_of(batch["crops"], corners, two_rows, self.margin),
            "two_rows": two_rows,
            "rows_known": breaks.any(1),
        }


def shrunk(crops: Image) -> Image:
    return np.stack([cv2.resize(crop, CORNER_INPUT_SIZE, interpolation=cv2.INTER_AREA) for crop in crops])


def lines_of(crops: Image, corners: Quad, two_rows: NDArray[np.bool_], margin: tuple[float, float]) -> Image:
    """`corners` span -1..1 across their crops."""
    plates = zip(crops, (corners + 1) / 2 * CROP_SIZE, two_rows, strict=True)
    return np.stack([as_line(crop, quad, INPUT_SIZE, margin, split) for crop, quad, split in plates])


def _as_if_found(corners: Quad, rng: np.random.Generator) -> Quad:
    if not corners.any():  # a crop without a plate
        corners = box_to_quad([-0.9, -0.8, 0.9, 0.8])
    elif rng.random() < UNSTRAIGHTENED_SHARE:
        corners = box_to_quad(quad_to_box(corners))
    return (corners + CORNER_ERROR * rng.normal(size=(4, 2))).astype(np.float32)
