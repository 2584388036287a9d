"""Random Latin fonts drawn from skeletons. Like real plate fonts, they have strokes of one thickness."""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from platewise.datasets.synth.font_files import trim
from platewise.text.glyphs import CAP_HEIGHT, GLYPH_HEIGHT, PADDING, Ink

_ZOOM = 4  # glyphs are drawn large, then shrunk; lengths here are in the large pixels
_PAPER_WIDTH, _INDENT = 240, 40
_GRID = 10
_MITRE_LIMIT = 1.0  # how far a joint may reach past its corner, in half thicknesses
_CURVE_STEPS = [step / 8 for step in range(9)]
_SLASH, _DOT = "|9,1 1,9", "|5,4.7 5,5.3"
_DRAWN_ALIKE = ("69", "BD", "MW")
_WIDEST = {"M": 1.3, "W": 1.3, "O": 1.12, "Q": 1.12}


class StrokeFont(Mapping[str, Ink]):
    """The font with this number. Each glyph is drawn when it is first needed. Points are complex numbers."""

    def __init__(self, number: int) -> None:
        dice = random.Random(number)
        self._number = number
        self._width, self._thickness = dice.uniform(62, 120), dice.uniform(17, 36)
        self._radius = dice.uniform(0.15, 0.65) * self._width
        self._chamfered, self._sharp = dice.random() < 0.1, dice.random() < 0.6
        self._zero_mark = dice.choices(["", _SLASH, _DOT], [93, 5, 2])[0]
        self._ovals = dice.choice(["", "", "0", "OQ", "0OQCG"])
        self._glyphs: dict[str, Ink] = {}

    def __getitem__(self, char: str) -> Ink:
        if char not in self._glyphs:
            self._glyphs[char] = self._draw(char)
        return self._glyphs[char]

    def __contains__(self, char: object) -> bool:
        return char in _skeletons()

    def __iter__(self) -> Iterator[str]:
        return iter(_skeletons())

    def __len__(self) -> int:
        return len(_skeletons())

    def _draw(self, char: str) -> Ink:
        dice = random.Random(f"{self._number} {next((pair for pair in _DRAWN_ALIKE if char in pair), char)}")
        skeleton = dice.choice(_skeletons()[char]) + (self._zero_mark if char == "0" else "")
        widening = dice.uniform(1, _WIDEST[char]) if char in _WIDEST else dice.uniform(0.94, 1.04)
        radius = self._radius * (0.5 if self._chamfered else 1.8 if char in self._ovals else 1)
        ink = np.zeros((GLYPH_HEIGHT * _ZOOM, _PAPER_WIDTH), np.uint8)
        for stroke in skeleton.split("|"):
            marks = stroke.split()
            points = [self._place(mark, widening) for mark in marks]
            rounded = [mark.endswith("r") for mark in marks]
            path = self._round_corners(points, rounded, radius)
            cv2.polylines(ink, [_pixels(path)], False, 255, round(self._thickness))
            if self._sharp:
                for tip in _tips(points, rounded, self._thickness / 2):
                    cv2.fillConvexPoly(ink, _pixels(tip), 255)
        if self._sharp and char != "Q":  # diagonals are cut level with the top and the foot
            ink[: PADDING * _ZOOM] = ink[-PADDING * _ZOOM :] = 0
        small = cv2.resize(ink, (_PAPER_WIDTH // _ZOOM, GLYPH_HEIGHT), interpolation=cv2.INTER_AREA)
        return trim(np.asarray(small, np.uint8))

    def _place(self, mark: str, widening: float) -> complex:
        x, y = _on_grid(mark)
        half = self._thickness / 2
        width, height = self._width * widening - half, CAP_HEIGHT * _ZOOM - self._thickness
        return complex(_INDENT + x * width, PADDING * _ZOOM + half + y * height)

    def _round_corners(self, points: list[complex], rounded: list[bool], radius: float) -> list[complex]:
        def leave(at: int, towards: int) -> complex:
            edge = points[towards] - points[at]
            return points[at] + edge * min(0.5 if rounded[towards] else 1, radius / abs(edge))

        path = []
        for at, corner in enumerate(points):
            if rounded[at]:
                start, end = leave(at, at - 1), leave(at, at + 1)
                steps = [0.0, 1.0] if self._chamfered else _CURVE_STEPS
                path += [(1 - t) ** 2 * start + 2 * t * (1 - t) * corner + t * t * end for t in steps]
            else:
                path.append(corner)
        return path


def _tips(points: list[complex], rounded: list[bool], half: float) -> Iterator[list[complex]]:
    """The polygons that turn a line's round ends and joints into square ones."""
    for at, point in enumerate(points):
        if rounded[at]:
            continue
        neighbours = [points[other] for other in (at - 1, at + 1) if 0 <= other < len(points)]
        outwards = [(point - other) / abs(point - other) * half for other in neighbours]
        if len(outwards) == 1:
            yield [point + outwards[0] * corner for corner in (1j, 1 + 1j, 1 - 1j, -1j)]
            continue
        first, second = outwards
        turn = (second / first).imag
        if abs(turn) > 1e-3:
            side = 1j if turn > 0 else -1j
            reach = min(abs(first + second) / abs(first - second), _MITRE_LIMIT)
            left, right = point - first * side, point + second * side
            yield [point, left, left + first * reach, right + second * reach, right]


def _pixels(points: list[complex]) -> NDArray[np.int32]:
    return np.array(points, complex).view(float).reshape(-1, 2).round().astype(np.int32)


@cache
def _on_grid(mark: str) -> tuple[float, float]:
    x, y = mark.rstrip("r").split(",")
    return float(x) / _GRID, float(y) / _GRID


@cache
def _skeletons() -> dict[str, list[str]]:
    skeletons = defaultdict(list)
    for line in Path(__file__).with_name("skeletons.txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            skeletons[line[0]].append(line[2:])
    return dict(skeletons)
