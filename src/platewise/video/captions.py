"""Telling text that a camera burns into its picture from a plate that stands still."""

import numpy as np

from platewise.imaging.geometry import Image
from platewise.video.sightings import Bounds

BAND = 0.12
"""Captions lie within this share of the picture's height from its top or bottom."""
_FULL_INK, _NO_INK = 240, 8
_INK_SHARE = 0.05


def looks_like_caption(rgb: Image, box: Bounds) -> bool:
    """It is at the top or bottom, and drawn in full white, black or colour, which a lit surface seldom gives."""
    height = rgb.shape[0]
    if BAND * height < (box[1] + box[3]) / 2 < (1 - BAND) * height:
        return False
    left, top, right, bottom = (max(round(side), 0) for side in box)
    brightness = rgb[top:bottom, left:right].max(2, initial=0)
    ink = max(np.count_nonzero(brightness >= _FULL_INK), np.count_nonzero(brightness <= _NO_INK))
    return bool(ink > _INK_SHARE * brightness.size)
