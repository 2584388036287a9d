"""Setting one row of a plate in type."""

import re
from typing import NamedTuple

import cv2
import numpy as np

from platewise.datasets.synth.canvas import resize
from platewise.datasets.synth.dice import Dice
from platewise.datasets.synth.font_files import script_of
from platewise.datasets.synth.texts import WORDS
from platewise.datasets.synth.type_case import Glyphs, TypeCase
from platewise.text.alphabet import FOREIGN, UMLAUTS
from platewise.text.glyphs import CAP_HEIGHT, GLYPH_HEIGHT, PADDING, Ink
from platewise.text.patterns import DIVIDER, EMBLEM, SEPARATORS

_MIDDLE = GLYPH_HEIGHT // 2
_GROUP = re.compile(r"[0-9A-Z]+")
_PLAIN_VOWELS = dict(zip(UMLAUTS, "AOU", strict=True))


class Row(NamedTuple):
    ink: Ink
    emblems: list[tuple[float, float]]
    """The gaps left for emblems, as shares of the row's width."""
    length: float
    """In characters."""


class Typesetter:
    """One plate's lettering: a font for each script, and one spacing."""

    def __init__(self, case: TypeCase, dice: Dice, latin: Glyphs | None = None) -> None:
        self._case, self._dice = case, dice
        self._fonts = {"LATIN": latin or case.font_with("8", dice)}
        self._unit = self._glyph("8").shape[1]
        self._gap = int(self._unit * (dice.uniform(0.05, 0.32) if dice.chance(0.85) else dice.uniform(0, 0.6))) + 1
        self._monospaced = dice.chance(0.55)
        self._small_scale = dice.uniform(0.65, 0.88)

    def set_row(self, printed: str) -> Row:
        small, raised = self._small_characters(printed)
        pieces, emblems, x = [], [], 0
        for at, token in enumerate(WORDS.split(printed)):
            if token in SEPARATORS:
                token = self._vary_separator(token) if printed.isascii() else token
                ink = self._separator(token, is_bangla=script_of(printed) == "BENGALI")
                if token == EMBLEM:
                    emblems.append((x, x + ink.shape[1]))
            else:
                ink = self._character(token, alone=len(printed) == 1)
                if at in small or at in raised:
                    ink = _shrink(ink, self._small_scale, raised=at in raised)
            pieces += [ink, _space(self._gap)]
            x += ink.shape[1] + self._gap
        ink = np.concatenate(pieces[:-1], axis=1)
        width = ink.shape[1]
        length = width / (self._unit + self._gap) if FOREIGN in printed else len(printed)
        return Row(ink, [(start / width, end / width) for start, end in emblems], length)

    def _small_characters(self, printed: str) -> tuple[set[int], set[int]]:
        """The places of characters that are small, and of those that are small and raised."""
        dice, small, raised = self._dice, set(), set()
        if printed.isascii():
            divided = DIVIDER in printed
            if dice.chance(0.6 if divided else 0.02):
                small = {at for at, char in enumerate(printed) if char.isalpha()}
            groups = list(_GROUP.finditer(printed))
            if len(groups) > 1:
                short = min(groups[-1], groups[0], key=lambda group: len(group[0]))
                is_year = len(printed) <= 6 and printed[-3:-2] == "-" and printed[-2:].isdigit()  # as in Punjab
                if len(short[0]) <= 3 and dice.chance(0.6 if divided or is_year else 0.04):
                    raised = set(range(*short.span()))
        return small, raised

    def _vary_separator(self, separator: str) -> str:
        return self._dice.choice(" -·*") if separator != DIVIDER and self._dice.chance(0.12) else separator

    def _separator(self, separator: str, is_bangla: bool) -> Ink:
        dice = self._dice
        if separator == " ":
            width = dice.uniform(0, 0.7) * (2.4 if dice.chance(0.25) else 1)
        else:
            width = dice.uniform(0.45, 1.6) if separator == EMBLEM else dice.uniform(0.2, 0.7)
        ink = _space(3 + int(self._unit * width))
        centre = ink.shape[1] // 2
        if separator == "-":
            ink[_MIDDLE - 3 : _MIDDLE + dice.randint(1, 5), 1:-1] = 255
            if is_bangla and dice.chance(0.5):  # the seal above the dash
                cv2.circle(ink, (centre, _MIDDLE - 13), dice.randint(4, 7), dice.randint(80, 220), -1)
        elif separator in "·.":
            y = _MIDDLE if separator == "·" else PADDING + CAP_HEIGHT - 4
            cv2.circle(ink, (centre, y), dice.randint(3, 5), 255, -1)
        elif separator == DIVIDER:
            ink[:, centre - 1 : centre + dice.randint(1, 2)] = 255
        return ink

    def _character(self, token: str, alone: bool) -> Ink:
        if token == FOREIGN:
            return self._foreign_run(alone)
        if token in _PLAIN_VOWELS:
            ink = _shrink(self._glyph(_PLAIN_VOWELS[token]), 0.8, raised=False)
            for side in (0.25, 0.75):
                cv2.circle(ink, (int(ink.shape[1] * side), PADDING + 3), 4, 255, -1)
            return ink
        ink = self._glyph(token)
        if script_of(token) == "CJK":
            return resize(ink, (int(self._unit * self._dice.uniform(1, 1.15)), GLYPH_HEIGHT))
        if self._monospaced and token.isascii():
            spare = self._unit - ink.shape[1]
            if spare > 0:
                return _pad(ink, 0, 0, spare // 2, spare - spare // 2)
            return resize(ink, (min(ink.shape[1], int(self._unit * 1.15)), GLYPH_HEIGHT))
        return ink

    def _glyph(self, token: str) -> Ink:
        script = script_of(token)
        if script not in self._fonts:
            self._fonts[script] = self._case.font_with(token, self._dice)
        font = self._fonts[script]
        # Bangla plates are often painted by hand, in no one font.
        if token not in font or (script == "BENGALI" and self._dice.chance(0.3)):
            font = self._case.font_with(token, self._dice)
        return font[token]

    def _foreign_run(self, alone: bool) -> Ink:
        if alone:
            kinds = self._dice.choice([("numbers", "words"), ("words", "numbers"), ("numbers", "signs", "numbers")])
        else:
            kinds = self._dice.choice([("words",), ("words",), ("signs",), ("signs",), ("signs", "signs")])
        pieces = []
        for kind in kinds:
            width = self._unit * (self._dice.uniform(1, 1.3) if kind == "signs" else self._dice.uniform(2.2, 3.6))
            ink = self._dice.choice(self._case.pictures[f"foreign-{kind}"])
            spare = 0 if len(ink) == GLYPH_HEIGHT else PADDING + 2  # an atlas's pictures have no padding
            pieces += [_pad(resize(ink, (int(width), GLYPH_HEIGHT - 2 * spare)), spare, spare), _space(self._gap + 2)]
        return np.concatenate(pieces[:-1], axis=1)


def wobble(ink: Ink, amount: float, dice: Dice) -> Ink:
    """Bend the strokes a little, so that no two plates have quite the same font."""
    height, width = ink.shape
    xs, ys = (dice.smooth_noise((width // 14 + 2, 5), (width, height)) * amount for _ in range(2))
    xs += np.arange(width, dtype=np.float32)
    ys += np.arange(height, dtype=np.float32)[:, None]
    return np.asarray(cv2.remap(ink, xs, ys, cv2.INTER_LINEAR), np.uint8)


def _shrink(ink: Ink, scale: float, raised: bool) -> Ink:
    small = resize(ink, (max(2, int(ink.shape[1] * (0.3 + 0.7 * scale))), int(GLYPH_HEIGHT * scale)))
    spare, rim = GLYPH_HEIGHT - len(small), int(PADDING * (1 - scale))
    return _pad(small, rim, spare - rim) if raised else _pad(small, spare - rim, rim)


def _pad(ink: Ink, top: int, bottom: int, left: int = 0, right: int = 0) -> Ink:
    return np.asarray(cv2.copyMakeBorder(ink, top, bottom, left, right, cv2.BORDER_CONSTANT), np.uint8)


def _space(width: int) -> Ink:
    return np.zeros((GLYPH_HEIGHT, width), np.uint8)
