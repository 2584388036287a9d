"""Painting and pressing the registration on a plate."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from platewise.datasets.synth.canvas import resize
from platewise.datasets.synth.dice import Dice
from platewise.datasets.synth.easel import Easel
from platewise.datasets.synth.emblems import draw_emblem
from platewise.datasets.synth.styles import Area
from platewise.datasets.synth.typesetting import Row, Typesetter, wobble
from platewise.text.alphabet import BANGLA_DIGITS
from platewise.text.glyphs import CAP_HEIGHT, PADDING, Ink

# Thicker or thinner strokes, as (operation, pixels): weight.
_STROKE_CHANGES = {(cv2.MORPH_DILATE, 3): 8, (cv2.MORPH_DILATE, 2): 12, (cv2.MORPH_ERODE, 2): 10, None: 70}
_MOST_OVERHANG = 0.22  # of the plate's height; the canvas ends a little further out


def paint_registration(easel: Easel, printed_rows: Sequence[str], room: Area, typesetter: Typesetter) -> None:
    dice, style = easel.dice, easel.style
    stroke_change = dice.weighted(_STROKE_CHANGES)
    bend = dice.sometimes(0.8 if style.shape == "bangla" else 0.35, 0, 1.5)
    relief = np.zeros_like(easel.alpha)
    for printed, line in zip(printed_rows, _lines(room, len(printed_rows), dice), strict=True):
        row = typesetter.set_row(printed)
        ink = row.ink
        if stroke_change:
            operation, pixels = stroke_change
            ink = np.asarray(cv2.morphologyEx(ink, operation, np.ones((pixels, pixels), np.uint8)), np.uint8)
        if bend:
            ink = wobble(ink, bend, dice)
        line = _narrowed(easel, line, row)
        _draw_emblems(easel, line, row)

        overhang = (line.bottom - line.top) * PADDING / CAP_HEIGHT
        if printed[0] in BANGLA_DIGITS:  # digits need none of the vowel signs' room
            overhang *= dice.uniform(1, 2.2)
        overhang = min(overhang, _MOST_OVERHANG)
        area = line._replace(top=line.top - overhang, bottom=line.bottom + overhang)
        pressed = relief[easel.pixels(area)]
        ink = resize(ink, (pressed.shape[1], pressed.shape[0]))
        pressed |= ink
        easel.stamp(_worn(ink, dice) if dice.chance(0.15) else ink, area, style.ink)
    if dice.chance(0.45):
        _emboss(easel, relief)


def _lines(room: Area, count: int, dice: Dice) -> list[Area]:
    if count == 1:
        return [room]
    shares = [dice.uniform(0.38, 0.54)] if count == 2 else [dice.uniform(0.28, 0.36), dice.uniform(0.62, 0.7)]
    cuts = [room.top + (room.bottom - room.top) * share for share in shares]
    space = dice.uniform(0.01, 0.05 if count == 2 else 0.03)
    tops, bottoms = [room.top, *(cut + space for cut in cuts)], [*(cut - space for cut in cuts), room.bottom]
    return [room._replace(top=top, bottom=bottom) for top, bottom in zip(tops, bottoms, strict=True)]


def _narrowed(easel: Easel, line: Area, row: Row) -> Area:
    """The part of its line that a row fills: a short row is not stretched to the whole width."""
    dice, room = easel.dice, line.right - line.left
    if easel.style.shape == "bangla":
        width = room * dice.uniform(0.76, 1) * min(1, row.length / 6)
    else:
        filled = dice.weighted({1.0: 10, dice.uniform(0.9, 1): 75, dice.uniform(0.7, 0.9): 15})
        character_aspect = dice.uniform(0.5, 0.85) if dice.chance(0.8) else dice.uniform(0.4, 1.1)
        width = min(room * filled, row.length * character_aspect * (line.bottom - line.top) / easel.style.aspect)
    left = line.left + (room - width) * (dice.uniform(0.3, 0.7) if dice.chance(0.7) else dice.random())
    return line._replace(left=left, right=left + width)


def _draw_emblems(easel: Easel, line: Area, row: Row) -> None:
    width = line.right - line.left
    for start, end in row.emblems:
        # American emblems may reach behind their neighbours.
        overlap = (end - start) * easel.dice.sometimes(0.3 * (easel.style.shape == "us"), 0, 0.35)
        area = line._replace(left=line.left + (start - overlap) * width, right=line.left + (end + overlap) * width)
        draw_emblem(easel, area, easel.style.paper if overlap else easel.style.ink)


def _worn(ink: Ink, dice: Dice) -> Ink:
    patches = dice.arrays.uniform(dice.uniform(0.2, 0.5), 1.6, (dice.randint(1, 12), dice.randint(6, 50)))
    return (ink * np.minimum(cv2.resize(patches, ink.shape[::-1]), 1)).astype(np.uint8)


def _emboss(easel: Easel, relief: Ink) -> None:
    """Pressed characters catch the light, which mostly comes from above."""
    dice = easel.dice
    angle, strength = dice.gauss(math.pi / 2, 0.9), dice.uniform(0.03, 0.17)
    sobel = np.array([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]], np.float32)
    slope = (sobel * math.cos(angle) + sobel.T * math.sin(angle)) * strength
    shade = cv2.filter2D(cv2.GaussianBlur(relief, (5, 5), dice.uniform(0.7, 1.4)), -1, slope, delta=128)
    cv2.addWeighted(easel.rgb, 1, cv2.cvtColor(shade, cv2.COLOR_GRAY2RGB), 1, -128, dst=easel.rgb)
