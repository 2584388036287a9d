"""Small views of labelled plates, and a contact sheet of them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest

import cv2
import numpy as np
from numpy.typing import ArrayLike

from platewise.datasets.sample import PlateLabel, Sample
from platewise.datasets.splits import select
from platewise.errors import ImageError
from platewise.imaging.geometry import Image, Size
from platewise.imaging.warping import shrink
from platewise.reading.drawing import SURE
from platewise.text.glyphs import render_text

Colour = tuple[int, int, int]

_VIEW_SIZE = (220, 110)
_COLUMNS, _ROWS = 8, 8
_GAP, _TEXT_HEIGHT, _NAME_HEIGHT = 4, 22, 14
_CONTEXT = 0.25  # shown round a box, as a share of its size
_BACKGROUND = 32


def close_up(rgb: Image, box_xyxy: ArrayLike | None, size: Size, outlines: Iterable[tuple[ArrayLike, Colour]]) -> Image:
    """A box and its surroundings, or the whole picture, fitted to `size`. A dot marks each outline's first corner."""
    limits = np.array(rgb.shape[1::-1])
    start, end = np.zeros(2, int), limits
    if box_xyxy is not None:
        box = np.asarray(box_xyxy, float)
        margin = _CONTEXT * (box[2:] - box[:2])
        low, high = np.clip([box[:2] - margin, np.ceil(box[2:] + margin)], 0, limits).astype(int)
        if (high > low).all():
            start, end = low, high
    scale = float((np.array(size) / (end - start)).min())
    part = shrink(rgb[start[1] : end[1], start[0] : end[0]], scale)
    left, top = (size[0] - part.shape[1]) // 2, (size[1] - part.shape[0]) // 2
    view = np.full((size[1], size[0], 3), _BACKGROUND, np.uint8)
    view[top : top + part.shape[0], left : left + part.shape[1]] = part
    for quad, colour in outlines:
        corners = np.rint((np.asarray(quad) - start) * scale + (left, top)).astype(np.int32)
        cv2.polylines(view, [corners], True, colour, 1, cv2.LINE_AA)
        cv2.circle(view, corners[0].tolist(), 3, colour, cv2.FILLED, cv2.LINE_AA)
    return view


def contact_sheet(samples: Sequence[Sample], seed: int = 0) -> Image:
    """Plates picked at random, as many from each source and subset, with their outlines, texts and file names."""
    tiles = list(islice(_tiles(samples, seed), _COLUMNS * _ROWS))
    if not tiles:
        raise ImageError("no picture could be read for the contact sheet")
    columns = min(len(tiles), _COLUMNS)
    tiles += [np.full_like(tiles[0], _BACKGROUND)] * (-len(tiles) % columns)
    return np.vstack([np.hstack(tiles[start : start + columns]) for start in range(0, len(tiles), columns)])


def _tiles(samples: Sequence[Sample], seed: int) -> Iterator[Image]:
    parts = defaultdict(list)
    for sample in samples:
        parts[sample.source, sample.subset].append(sample)
    share = -(-_COLUMNS * _ROWS // max(len(parts), 1))
    picks = [select(own, limit=share, seed=seed) for own in parts.values()]
    for sample in filter(None, (sample for turn in zip_longest(*picks) for sample in turn)):
        try:
            rgb = sample.load_rgb()
        except ImageError:
            continue  # the check lists it
        outlines = [(plate.polygon, SURE) for plate in sample.plates]
        plate = sample.plates[0] if sample.plates else None
        view = close_up(rgb, plate.box if plate else None, _VIEW_SIZE, outlines)
        captions = [_line(_caption(sample, plate), _TEXT_HEIGHT, 255), _line(sample.image[-32:], _NAME_HEIGHT, 170)]
        yield np.pad(np.vstack([view, *captions]), ((_GAP, _GAP), (_GAP, _GAP), (0, 0)), constant_values=_BACKGROUND)


def _caption(sample: Sample, plate: PlateLabel | None) -> str:
    if plate:
        return " / ".join(plate.rows) or plate.text or ("(illegible)" if plate.illegible else "(no text)")
    return " ".join(sample.unplaced_texts) or ("(no plate)" if sample.labelled else "(unlabelled)")


def _line(text: str, height: int, brightness: int) -> Image:
    ink = render_text(text, height)
    width = min(ink.shape[1], _VIEW_SIZE[0])  # a long text is squeezed, not cut
    line = np.full((height, _VIEW_SIZE[0], 3), _BACKGROUND, np.uint8)
    squeezed = cv2.resize(ink, (width, height), interpolation=cv2.INTER_AREA)
    line[:, :width] = _BACKGROUND + squeezed[..., None] / 255 * (brightness - _BACKGROUND)
    return line
