"""The motion gate: has the picture changed since it was last searched?"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from platewise.imaging.geometry import Image
from platewise.imaging.warping import shrink
from platewise.video.captions import BAND
from platewise.video.sightings import Bounds
from platewise.video.zones import Area

_LONGEST_THUMBNAIL_SIDE = 400
_LEAST_CHANGE, _SURE_CHANGE = 14, 42  # grey levels
_NOISE_FACTOR = 6  # times the median difference, which is about four standard deviations of noise
_NOISE_SAMPLE_STEP = 5
_SPECK = np.ones((2, 2), np.uint8)  # changes that are thinner than this are noise or a trembling edge
_NEIGHBOURHOOD = np.ones((15, 15), np.uint8)
_FEWEST_CHANGED = 6  # thumbnail pixels: less than the smallest plate that can be read
_CAPTION_WEIGHT = 0.02  # a ticking clock is no motion, but a vehicle at the edge is


@dataclass(frozen=True, slots=True)
class Changes:
    """Where a frame differs from the last one that was searched."""

    mask: NDArray[np.uint8]
    area: Area
    scale: float
    share: float
    """Of the watched area."""
    is_new: bool
    """Something has changed away from what was moving when that frame was searched."""
    thumbnail: Image

    def touch(self, box: Bounds) -> bool:
        origin = np.array([self.area.left, self.area.top] * 2)
        left, top, right, bottom = np.maximum((box - origin) * self.scale, 0).round().astype(int)
        return bool(self.mask[top:bottom, left:right].any())


class MotionGate:
    """Frames are compared with the last one that was searched, not with their neighbours, so slow motion adds up."""

    def __init__(self, area: Area) -> None:
        self.area = area
        weights = area.mask() * np.uint8(255)
        if not area.outlines:
            band = round(BAND * len(weights))
            weights[:band] = weights[len(weights) - band :] = round(255 * _CAPTION_WEIGHT)
        self._scale = 1.0
        while max(weights[area.window].shape) * self._scale > _LONGEST_THUMBNAIL_SIDE:
            self._scale /= 2  # halving is the quickest way to average
        self._weights = self._calm_weights = self._thumbnail(weights)
        self._total_weight = max(cv2.sumElems(self._weights)[0], 1)
        self._reference: Image | None = None

    def check(self, grey: Image, *, force: bool = False) -> Changes | None:
        """None if the picture is still."""
        thumbnail = self._thumbnail(grey)
        if self._reference is None:
            self._reference, force = thumbnail, True
        difference = cv2.absdiff(thumbnail, self._reference)
        sample = difference[::_NOISE_SAMPLE_STEP, ::_NOISE_SAMPLE_STEP].ravel()
        noise = int(np.partition(sample, len(sample) // 2)[len(sample) // 2])
        # Capped, because when most of the picture changes, the median is motion too.
        least = min(max(_LEAST_CHANGE, _NOISE_FACTOR * noise), _SURE_CHANGE)
        changed = np.asarray(cv2.erode((difference > least).view(np.uint8), _SPECK), np.uint8)
        weight = cv2.sumElems(changed * self._weights)[0]
        if not force and weight < 255 * _FEWEST_CHANGED:
            self._calm_weights = self._weights
            return None
        is_new = cv2.sumElems(changed * self._calm_weights)[0] >= 255 * _FEWEST_CHANGED
        return Changes(changed, self.area, self._scale, weight / self._total_weight, is_new, thumbnail)

    def accept(self, changes: Changes) -> None:
        """Their frame is being searched."""
        self._reference = changes.thumbnail
        self._calm_weights = self._weights * (cv2.dilate(changes.mask, _NEIGHBOURHOOD) == 0)

    def _thumbnail(self, grey: Image) -> Image:
        return shrink(grey[self.area.window], self._scale).copy()
