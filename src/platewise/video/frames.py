"""A decoded frame. Most are never looked at, so pixels are converted only on demand."""

from dataclasses import dataclass
from datetime import datetime
from threading import local

import cv2
import numpy as np
from av import VideoFrame
from av.video.reformatter import VideoReformatter

from platewise.imaging.geometry import Image, Size

_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}
_FORMATS_WITH_GREY_FIRST = {"gray", "nv12", "yuv420p", "yuv422p", "yuv444p", "yuvj420p", "yuvj422p", "yuvj444p"}
_per_thread = local()


@dataclass(frozen=True, slots=True)
class Frame:
    decoded: VideoFrame
    seconds: float
    """Since the source's first frame; never goes back."""
    time: datetime
    quarter_turns: int = 0
    """Anticlockwise, to make it upright."""
    is_live: bool = False
    is_late: bool = False
    """A live frame with newer ones waiting behind it."""

    @property
    def size(self) -> Size:
        """Of the upright picture."""
        width, height = self.decoded.width, self.decoded.height
        return (height, width) if self.quarter_turns % 2 else (width, height)

    def rgb(self) -> Image:
        return self._upright(self._converted("rgb24"))

    def grey(self) -> Image:
        """Height x width; without a copy for the usual formats."""
        if self.decoded.format.name not in _FORMATS_WITH_GREY_FIRST:
            return self._upright(self._converted("gray"))
        plane = self.decoded.planes[0]
        rows = np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)
        return self._upright(rows[:, : plane.width])

    def _converted(self, pixel_format: str) -> Image:
        # Setting up a converter takes longer than converting, so each thread keeps its own.
        converter = vars(_per_thread).setdefault(pixel_format, VideoReformatter())
        return np.ascontiguousarray(converter.reformat(self.decoded, format=pixel_format, threads=1).to_ndarray())

    def _upright(self, pixels: Image) -> Image:
        return np.asarray(cv2.rotate(pixels, _TURNS[self.quarter_turns]), np.uint8) if self.quarter_turns else pixels


def quarter_turns(decoded: VideoFrame) -> int:
    """From the rotation that phones record instead of turning the pixels."""
    return round(decoded.rotation / 90) % 4
