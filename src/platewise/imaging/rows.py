"""Turning a plate of one or two rows into a single line of characters."""

import numpy as np

from platewise.imaging.geometry import Image, Quad, Size
from platewise.imaging.warping import straighten

ROW_SHARE = 0.6  # of the plate's height; the parts overlap, as rows are seldom equally tall


def as_line(rgb: Image, corners: Quad, size: Size, margin: tuple[float, float], two_rows: bool) -> Image:
    """Straighten the plate at `corners`. With `two_rows`, its top is the line's left half, and its bottom the right."""
    if not two_rows:
        return straighten(rgb, corners, size, margin)
    width, height = size
    plate = straighten(rgb, corners, (width // 2, round(height / ROW_SHARE)), margin)
    return np.hstack([plate[:height], plate[-height:]])
