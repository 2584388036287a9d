"""Making a plate look like print on paper, for OCR that was made for documents."""

import cv2
import numpy as np
from numpy.typing import NDArray

from platewise.imaging.geometry import Image

INK, PAPER = 0, 255
FRAME_LENGTH = 0.45  # of the crop's width: longer than any stroke, even the top line of a Bangla word
WIDEST_SIGN = 0.6  # of the crop's width; a Bangla word is one piece
SMALL_PRINT = 0.55  # of the usual sign's height


def as_print(rgb: Image, border: int) -> NDArray[np.uint8]:
    """The plate's large signs, black on white (H, W), with `border` pixels of paper around them."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    height, width = grey.shape
    middle = grey[height // 5 : height - height // 5, width // 8 : width - width // 8]
    threshold, _ = cv2.threshold(middle, 0, PAPER, cv2.THRESH_OTSU)
    dark = grey <= threshold
    # Taken for ink, the plate's ground leaves little more than the holes in its signs.
    ink = _signs(_without_lines(max(dark, ~dark, key=lambda ink: np.count_nonzero(_signs(ink)))))
    return np.pad(np.where(ink, INK, PAPER).astype(np.uint8), border, constant_values=PAPER)


def _without_lines(ink: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Cutting out the frame's long lines frees the signs that touch them."""
    line = np.ones((1, int(ink.shape[1] * FRAME_LENGTH) | 1), np.uint8)
    return np.asarray(cv2.morphologyEx(ink.astype(np.uint8), cv2.MORPH_TOPHAT, line), np.bool_)


def _signs(ink: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Without the frame, what reaches the crop's edge, and small print."""
    height, width = ink.shape
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(ink.astype(np.uint8), connectivity=4)
    left, top, widths, heights, areas = stats.T
    inside = (left > 0) & (top > 0) & (left + widths < width) & (top + heights < height)
    keep = inside & (widths < WIDEST_SIGN * width)
    keep[0] = False  # the piece that is not ink
    if keep.any():
        keep &= heights >= SMALL_PRINT * np.median(np.repeat(heights[keep], areas[keep]))
    return keep[pieces]
