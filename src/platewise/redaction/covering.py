"""Finding every plate that might be one, and painting over it."""

from collections.abc import Iterable

import numpy as np

from platewise.imaging.geometry import Box, Image, Size, containment
from platewise.reading.pipeline import Pipeline
from platewise.reading.protocols import Detection

THRESHOLD = 0.2
"""Lower than for reading: a covered sign costs little, and a missed plate cannot be taken back."""
GREY = (90, 90, 90)
CORNERS = ((0, 0), (1, 0), (0, 1), (1, 1))

_TILE_SHARE = 0.55  # of each side, so that the tiles overlap by the widest plate that they are there for
_SMALL_SHARE = 0.1
_TILE_STRICTNESS = 2.0  # tiles show four times as much clutter
_SMALLEST_TILED_SIDE = 600
# The detector's error has a part that grows with the plate, and one that grows with the picture that it shrinks.
_MARGIN_OF_PLATE = 0.06, 0.12
_MARGIN_OF_PICTURE = 0.006


def find_plates(pipeline: Pipeline, rgb: Image, corners: Iterable[tuple[int, int]] = CORNERS) -> list[Detection]:
    """Search the whole picture, and then the tile at each of `corners` for small plates."""
    found = pipeline.locate(rgb)
    size = np.array(rgb.shape[1::-1])
    if size.max() < _SMALLEST_TILED_SIDE:
        return found
    width, height = tile = np.ceil(size * _TILE_SHARE).astype(int)
    for corner in corners:
        left, top = (size - tile) * corner
        for seen in pipeline.locate(rgb[top : top + height, left : left + width]):
            box = seen.box_xyxy + np.array([left, top, left, top], np.float32)
            is_small = (box[2:] - box[:2]).max() < _SMALL_SHARE * size.max()
            is_new = not any(known.score >= 0.5 and containment(known.box_xyxy, box) > 0.5 for known in found)
            if is_small and is_new and seen.score >= min(_TILE_STRICTNESS * pipeline.threshold, 0.9):
                found.append(Detection(box, seen.score))
    return found


def with_margin(box_xyxy: Box | tuple[float, ...], size: Size) -> tuple[int, int, int, int]:
    """The pixels to cover, within a picture of `size`."""
    start, end = np.reshape(box_xyxy, (2, 2))
    margin = (end - start) * _MARGIN_OF_PLATE + _MARGIN_OF_PICTURE * max(size)
    left, top, right, bottom = np.clip([np.floor(start - margin), np.ceil(end + margin)], 0, size).ravel()
    return int(left), int(top), int(right), int(bottom)
