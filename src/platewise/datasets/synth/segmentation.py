"""Finding the characters of a real one-row plate whose text is known."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from platewise.datasets.synth.canvas import HEIGHT, LEFT, PLATE_AREA, TOP, WIDTH, PlateImage
from platewise.text.glyphs import Ink

_ZOOM = 2  # keeps neighbours apart
_WIDTH, _HEIGHT = WIDTH * _ZOOM, HEIGHT * _ZOOM
_WIDER_THAN_STROKES = np.ones((21, 21), np.uint8)
_MIDDLE = np.s_[_HEIGHT // 4 : -_HEIGHT // 6, _WIDTH // 10 : -_WIDTH // 10]
_LEAST_CONTRAST = 20
_HEIGHT_TOLERANCE = 0.13


class Character(NamedTuple):
    ink: Ink
    box: tuple[int, int, int, int]
    """On the canvas."""


def find_characters(plate: PlateImage) -> list[Character]:
    """From left to right; none unless there is exactly one blob for each character of the text."""
    grey = cv2.cvtColor(plate.rgba[PLATE_AREA], cv2.COLOR_RGBA2GRAY)
    large = np.asarray(cv2.resize(grey, (_WIDTH, _HEIGHT), interpolation=cv2.INTER_CUBIC), np.uint8)
    dark, light = (_dark_characters(face, len(plate.text)) for face in (large, ~large))
    return [] if dark and light else dark or light


def _dark_characters(grey: NDArray[np.uint8], count: int) -> list[Character]:
    darkness = cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, _WIDER_THAN_STROKES)
    level, _ = cv2.threshold(darkness[_MIDDLE], 0, 1, cv2.THRESH_OTSU)
    if level <= _LEAST_CONTRAST:
        return []
    _, blobs, stats, _ = cv2.connectedComponentsWithStats((darkness > level).astype(np.uint8), connectivity=4)
    left, top, width, height, _ = stats.T
    inside = (left > 0) & (top > 0) & (left + width < _WIDTH) & (top + height < _HEIGHT)
    tall = inside & (height > 0.3 * _HEIGHT) & (height < 0.9 * _HEIGHT) & (width < 0.2 * _WIDTH)
    if not tall.any():
        return []
    alike = np.flatnonzero(tall & (np.abs(height / np.median(height[tall]) - 1) < _HEIGHT_TOLERANCE))
    if len(alike) != count:
        return []
    characters = []
    for blob in sorted(alike, key=lambda blob: left[blob]):
        x, y, w, h = stats[blob, :4].tolist()
        around = np.s_[y : y + h, x : x + w]
        own = cv2.dilate((blobs[around] == blob).astype(np.uint8), np.ones((3, 3), np.uint8))
        soft = np.clip((darkness[around] / level - 0.65) / 0.7, 0, 1)  # half covered at the threshold
        box = LEFT + x // _ZOOM, TOP + y // _ZOOM, LEFT + (x + w + 1) // _ZOOM, TOP + (y + h + 1) // _ZOOM
        characters.append(Character((soft * own * 255).astype(np.uint8), box))
    return characters
