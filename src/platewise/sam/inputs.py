"""How a picture lies in SAM's square input."""

import numpy as np

from platewise.imaging.geometry import Image, Size
from platewise.imaging.picture import Picture
from platewise.imaging.warping import resize
from platewise.networks.samlp import MASK_STRIDE, MEAN_RGB

PADDING_RGB = np.round(MEAN_RGB).astype(np.uint8)
"""Zero once it is normalised, which is what SAM learnt as padding."""


def fitted_size(size: Size, side: int) -> Size:
    """With the long side at `side`, and both in whole pixels of a mask."""
    width, height = (max(round(length * side / max(size) / MASK_STRIDE), 1) * MASK_STRIDE for length in size)
    return width, height


def blank(size: Size) -> Image:
    return np.full((*size[::-1], 3), PADDING_RGB, np.uint8)


def fit_in_square(picture: Picture, side: int) -> Image:
    """The picture at its `fitted_size`, in the top left corner."""
    width, height = fitted_size(picture.size, side)
    square = blank((side, side))
    square[:height, :width] = resize(picture.at_least(side / max(picture.size))[0], (width, height))
    return square
