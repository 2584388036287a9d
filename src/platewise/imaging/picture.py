"""A picture that hands out its pixels at the detail that is asked for."""

import math

import cv2
import numpy as np
import simplejpeg

from platewise.errors import ImageError
from platewise.imaging.geometry import Image, Size
from platewise.imaging.warping import resize

# Decoding at half the size saves only about a third, and a small plate then costs a second, full decoding. So it pays
# only where this much is left, which is enough for most plates.
_LEAST_REDUCED_PIXELS = 2_500_000
_JPEG_REDUCTIONS = (8, 4, 2, 1)
TRANSPOSED_ORIENTATIONS = (5, 6, 7, 8)
_FLIP_BY_ORIENTATION = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}


class Picture:
    """Upright RGB pixels."""

    size: Size

    def __init__(self, rgb: Image) -> None:
        self.size = rgb.shape[1], rgb.shape[0]
        self._by_scale = {1.0: rgb}

    @property
    def rgb(self) -> Image:
        """At full size."""
        return self.at_least(1)[0]

    def at_least(self, scale: float) -> tuple[Image, float]:
        """The pixels at `scale` or finer (but never enlarged), and the scale that they have."""
        return self._by_scale[1], 1.0


class Jpeg(Picture):
    """Decoded by simplejpeg, which writes straight into the array, where OpenCV and Pillow make a copy."""

    def __init__(self, data: bytes, stored_size: Size, exif_orientation: int | None, name: str) -> None:
        self._data, self._stored_size, self._orientation, self._name = data, stored_size, exif_orientation, name
        self.size = stored_size[::-1] if exif_orientation in TRANSPOSED_ORIENTATIONS else stored_size
        self._by_scale = {}

    def at_least(self, scale: float) -> tuple[Image, float]:
        needed = min(max(scale, math.sqrt(_LEAST_REDUCED_PIXELS / math.prod(self.size))), 1)
        if not any(decoded >= needed for decoded in self._by_scale):
            reduction = next(reduction for reduction in _JPEG_REDUCTIONS if 1 / reduction >= needed)
            self._by_scale[1 / reduction] = self._decode(reduction)
        chosen = min(decoded for decoded in self._by_scale if decoded >= needed)
        return self._by_scale[chosen], chosen

    def _decode(self, reduction: int) -> Image:
        width, height = (math.ceil(side / reduction) for side in self._stored_size)
        try:
            rgb = simplejpeg.decode_jpeg(self._data, min_width=width, min_height=height)
        except ValueError:
            rgb = resize(self._decode_flawed(), (width, height))
        if self._orientation in TRANSPOSED_ORIENTATIONS:
            rgb = cv2.transpose(rgb)
        if self._orientation in _FLIP_BY_ORIENTATION:
            cv2.flip(rgb, _FLIP_BY_ORIENTATION[self._orientation], rgb)
        return np.asarray(rgb, np.uint8)

    def _decode_flawed(self) -> Image:
        """Cameras write stray bytes that do no harm. simplejpeg refuses those, or else lets half a picture pass too."""
        flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION
        if (rgb := cv2.imdecode(np.frombuffer(self._data, np.uint8), flags)) is None:
            raise ImageError(f"{self._name}: the JPEG is truncated or damaged")
        return np.asarray(rgb, np.uint8)
