"""Coats of arms, seals, stickers and state outlines: what stands between characters and must not be read."""

import math

import cv2
import numpy as np

from platewise.datasets.synth.canvas import blend, resize
from platewise.datasets.synth.dice import Colour
from platewise.datasets.synth.easel import Easel
from platewise.datasets.synth.styles import BLACK, RED, WHITE, YELLOW, Area
from platewise.text.glyphs import Ink

_SIDE = 48  # of the masks drawn here
_SHIELD = np.array([(0, 0), (47, 0), (47, 32), (36, 43), (24, 47), (11, 43), (0, 32)], np.int32)


def draw_emblem(easel: Easel, area: Area, ink: Colour) -> None:
    kind = easel.dice.weighted({_pictogram: 33, _stickers: 22, _blobs: 18, _coat_of_arms: 17, _seal: 10})
    kind(easel, area, ink)


def _pictogram(easel: Easel, area: Area, ink: Colour) -> None:
    dice = easel.dice
    area = _flattened(area, dice.uniform(0.5, 1))
    if dice.chance(0.3):
        easel.stamp(_mask(_SHIELD), area, dice.any_colour())
    elif dice.chance(0.3):
        easel.ellipse(area, dice.any_colour(), dice.choice((cv2.FILLED, 1, 2)))
    paint = easel.artwork() if dice.chance(0.2) else dice.choice([ink, dice.any_colour()])
    easel.stamp(dice.choice(easel.case.pictures["pictograms"]), area, paint)


def _stickers(easel: Easel, area: Area, ink: Colour) -> None:
    """Two discs, one above the other, as in Germany."""
    dice, middle = easel.dice, (area.top + area.bottom) / 2
    for half in (area._replace(bottom=middle), area._replace(top=middle)):
        inset = (area.right - area.left) * dice.uniform(0, 0.2)
        disc = _flattened(half, dice.uniform(0.4, 0.85))
        easel.ellipse(disc._replace(left=area.left + inset, right=area.right - inset), dice.any_colour())


def _blobs(easel: Easel, area: Area, ink: Colour) -> None:
    dice = easel.dice
    for scale in (1, dice.uniform(0.3, 0.7))[: dice.randint(1, 2)]:
        angles = sorted(dice.uniform(0, math.tau) for _ in range(dice.randint(5, 11)))
        outline = _around([(angle, scale * dice.uniform(0.5, 1)) for angle in angles])
        easel.stamp(outline, _flattened(area, dice.uniform(0.3, 0.75)), ink if dice.chance(0.3) else dice.any_colour())


def _coat_of_arms(easel: Easel, area: Area, ink: Colour) -> None:
    dice = easel.dice
    field, metal = dice.choice([RED, WHITE, dice.any_colour()]), dice.choice([WHITE, BLACK, YELLOW])
    charge = np.zeros((_SIDE, _SIDE), np.uint8)
    if dice.chance(0.4):  # a cross
        charge[dice.randint(14, 22) : dice.randint(26, 32), 5:-5] = 255
        charge[4:-4, 18 : dice.randint(24, 31)] = 255 * dice.chance(0.7)
    else:
        charge[4:-6, 5:-5] = resize(dice.choice(easel.case.pictures["pictograms"]), (_SIDE - 10, _SIDE - 10))
    arms = np.full((_SIDE, _SIDE, 3), field, np.uint8)
    blend(arms, np.full_like(arms, metal), charge)
    cv2.polylines(arms, [_SHIELD], True, BLACK, dice.randint(1, 4))
    easel.stamp(_mask(_SHIELD), _flattened(area, dice.uniform(0.55, 1.05)), arms)


def _seal(easel: Easel, area: Area, ink: Colour) -> None:
    """A round seal, or the outline of a state."""
    dice = easel.dice
    corners, least, most = (24, 1.0, 1.0) if dice.chance(0.6) else (14, 0.6, 1.25)
    outline = _around([(math.tau * step / corners, dice.uniform(least, most)) for step in range(corners)])
    easel.stamp(outline, _flattened(area, dice.uniform(0.45, 1)), easel.artwork() if dice.chance(0.75) else ink)


def _flattened(area: Area, share: float) -> Area:
    inset = (area.bottom - area.top) * (1 - share) / 2
    return area._replace(top=area.top + inset, bottom=area.bottom - inset)


def _around(angles_and_radii: list[tuple[float, float]]) -> Ink:
    points = [(1 + radius * math.cos(angle), 1 + radius * math.sin(angle)) for angle, radius in angles_and_radii]
    return _mask((np.array(points) * _SIDE / 2).astype(np.int32))


def _mask(polygon: np.typing.NDArray[np.int32]) -> Ink:
    mask = np.zeros((_SIDE, _SIDE), np.uint8)
    cv2.fillPoly(mask, [polygon], 255)
    return mask
