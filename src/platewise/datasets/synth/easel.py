"""A plate while it is being painted."""

import string
from collections.abc import Sequence

import cv2
import numpy as np

from platewise.datasets.synth.canvas import CANVAS_SIZE, HEIGHT, LEFT, PLATE_AREA, TOP, WIDTH, blend, resize
from platewise.datasets.synth.dice import Colour, Dice
from platewise.datasets.synth.posing import patch_of_photo
from platewise.datasets.synth.styles import BLACK, Area, Style
from platewise.datasets.synth.type_case import Glyphs, TypeCase
from platewise.imaging.geometry import Image
from platewise.text.glyphs import GLYPH_HEIGHT, PADDING, Ink, load_sheet

WHOLE_PLATE = Area(0, 0, 1, 1)

_SLOGAN = string.ascii_uppercase * 3 + " " * 10 + string.digits
_SYLLABLES = string.ascii_lowercase + "aeiou" * 2
_SPACE = np.zeros((GLYPH_HEIGHT, 14), np.uint8)
_LETTER_GAP = _SPACE[:, :4]


class Easel:
    """The canvas, and brushes that take their places in shares of the plate."""

    def __init__(self, style: Style, case: TypeCase, photos: Sequence[Image], dice: Dice) -> None:
        self.style, self.case, self.dice, self._photos = style, case, dice, photos
        self.holder_colour = dice.near(dice.weighted({BLACK: 4, (170, 170, 170): 1, (220, 220, 220): 1}), 10)
        self.rgb = np.empty((CANVAS_SIZE[1], CANVAS_SIZE[0], 3), np.uint8)
        self.alpha = np.zeros(self.rgb.shape[:2], np.uint8)
        self.alpha[PLATE_AREA] = 255
        cv2.rectangle(self.rgb, (0, 0), CANVAS_SIZE, self.holder_colour, -1)
        self.fill(WHOLE_PLATE, style.paper)

    def point(self, x: float, y: float) -> tuple[int, int]:
        return round(LEFT + x * WIDTH), round(TOP + y * HEIGHT)

    def pixels(self, area: Area) -> tuple[slice, slice]:
        (left, top), (right, bottom) = self.point(area.left, area.top), self.point(area.right, area.bottom)
        return slice(max(0, top), max(0, bottom)), slice(max(0, left), max(0, right))

    def fill(self, area: Area, colour: Colour) -> None:
        self.outline(area, colour, cv2.FILLED)

    def outline(self, area: Area, colour: Colour, thickness: int) -> None:
        right, bottom = self.point(area.right, area.bottom)
        cv2.rectangle(self.rgb, self.point(area.left, area.top), (right - 1, bottom - 1), colour, thickness)

    def ellipse(self, area: Area, colour: Colour, thickness: int = cv2.FILLED) -> None:
        centre = self.point((area.left + area.right) / 2, (area.top + area.bottom) / 2)
        radii = (area.right - area.left) * WIDTH / 2, (area.bottom - area.top) * HEIGHT / 2
        axes = max(1, round(radii[0])), max(1, round(radii[1]))
        cv2.ellipse(self.rgb, centre, axes, 0, 0, 360, colour, thickness, cv2.LINE_AA)

    def stamp(self, ink: Ink, area: Area, paint: Colour | Image) -> None:
        """Put paint, a colour or a picture, where the ink is."""
        below = self.rgb[self.pixels(area)]
        height, width = below.shape[:2]
        if min(height, width) < 2:
            return
        if isinstance(paint, np.ndarray):
            above = resize(paint, (width, height))
        else:
            above = np.empty_like(below)
            cv2.rectangle(above, (0, 0), (width, height), paint, cv2.FILLED)
        blend(below, above, resize(ink, (width, height)))

    def small_print(self, area: Area, colour: Colour, lengths: tuple[int, int], characters: str = _SLOGAN) -> None:
        """Random characters, which are no part of the registration."""
        font = self.case.font_with("8", self.dice)
        self._print(self.dice.choices(characters, k=self.dice.randint(*lengths)), font, area, colour)

    def print_line(self, words: str, area: Area, colour: Colour) -> None:
        self._print(words, self.case.font_with("8", self.dice), area, colour)

    def _print(self, chars: Sequence[str], font: Glyphs, area: Area, colour: Colour) -> None:
        line = np.concatenate([piece for char in chars for piece in (font.get(char, _SPACE), _LETTER_GAP)], axis=1)
        self.stamp(line[PADDING - 2 : 2 - PADDING], area, colour)

    def slogan(self, area: Area, colour: Colour) -> None:
        """A state's name, a motto or a dealer's name."""
        dice = self.dice
        if dice.chance(0.65):
            self.small_print(area, colour, (4, 20))
        elif self.case.pictures["captions"]:
            self.stamp(dice.choice(self.case.pictures["captions"]), area, colour)
        else:
            words = ["".join(dice.choices(_SYLLABLES, k=dice.randint(3, 9))) for _ in range(dice.randint(1, 3))]
            font = load_sheet("caption")
            glyphs = [font.get(char, _SPACE) for char in " ".join(words).title()]
            self.stamp(np.concatenate([piece for ink in glyphs for piece in (ink, _LETTER_GAP)], axis=1), area, colour)

    def artwork(self) -> Image:
        """A piece of a photo in false colours, or a wash of random ones."""
        dice = self.dice
        if len(self._photos) and dice.chance(0.7):
            patch = patch_of_photo(self._photos, (WIDTH, HEIGHT), dice)
            return np.asarray(cv2.merge(dice.sample(cv2.split(patch), 3)), np.uint8)
        grid = dice.arrays.integers(256, size=(dice.randint(2, 7), dice.randint(1, 10), 3), dtype=np.uint8)
        return resize(grid, (WIDTH, HEIGHT))
