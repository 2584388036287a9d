"""The proportions and colours of each shape of plate."""

from typing import NamedTuple

from platewise.datasets.synth.dice import Colour, Dice
from platewise.datasets.synth.texts import PlateText

WHITE, BLACK, GREY = (235, 235, 232), (20, 20, 22), (175, 178, 178)
YELLOW, RED, BLUE, NAVY, GREEN = (235, 195, 35), (160, 27, 33), (20, 50, 150), (22, 38, 110), (22, 100, 60)

# (paper, ink): weight
_DARK_ON_LIGHT = {
    (WHITE, BLACK): 9,
    (GREY, BLACK): 2,
    (YELLOW, BLACK): 3,
    (WHITE, NAVY): 1,
    (WHITE, RED): 1,
    (WHITE, GREEN): 1,
}
_LIGHT_ON_DARK = {(BLACK, WHITE): 2, (RED, WHITE): 1, (BLUE, WHITE): 1, (GREEN, WHITE): 1}
_AMERICAN = {(WHITE, NAVY): 2, (WHITE, RED): 1, (WHITE, GREEN): 1, (WHITE, (40, 80, 170)): 1}
_CHINESE = {(BLUE, WHITE): 5, ((150, 220, 170), BLACK): 1, (YELLOW, BLACK): 1, (WHITE, BLACK): 1}
_BANGLA = {(WHITE, BLACK): 4, ((70, 160, 110), BLACK): 2, (BLACK, WHITE): 1}
_ASPECTS = {
    "wide": (4.0, 5.0),
    "mid": (2.6, 3.6),
    "us": (1.9, 2.15),
    "square": (1.15, 2.1),
    "china": (3.1, 3.4),
    "bangla": (1.6, 2.2),
}
_LEAST_CONTRAST = 45


class Area(NamedTuple):
    """In shares of the plate's width and height."""

    left: float
    top: float
    right: float
    bottom: float


class Style(NamedTuple):
    shape: str
    aspect: float
    paper: Colour
    ink: Colour


def choose_style(text: PlateText, dice: Dice) -> Style:
    aspect = dice.uniform(*_ASPECTS[text.shape])
    if len(text.printed_rows) == 3:
        aspect = dice.uniform(0.9, 1.6)
    elif len(text.printed_rows) == 2 and text.shape == "china":
        aspect = 2.0
    paper, ink = _colours(text.shape, dice)
    return Style(text.shape, aspect, dice.near(paper, 14), dice.near(ink))


def text_area(text: PlateText, dice: Dice) -> Area:
    """Where the characters go. What is left above and below is for small print."""
    between, shape, row_count = dice.uniform, text.shape, len(text.printed_rows)
    if row_count == 3:
        above, below = between(0.02, 0.08), between(0.02, 0.08)
    elif shape == "us":
        above, below = between(0.24, 0.36), between(0.14, 0.25)
    elif shape == "mid" and dice.chance(0.75):
        above, below = between(0.27, 0.38), between(0.07, 0.15)
        if dice.chance(0.35):
            above, below = between(0.07, 0.16), between(0.28, 0.45)
    elif shape == "bangla":
        above, below = between(0.04, 0.16), between(0.04, 0.12)
    elif shape == "square":  # with a third line, which names the province, above or below
        above = between(0.02, 0.12) + dice.sometimes(0.35, 0.1, 0.2)
        below = between(0.02, 0.12) + dice.sometimes(0.22, 0.1, 0.2)
    else:
        above, below = between(0.07, 0.22), between(0.07, 0.22)
    left, right = (0.0 if dice.chance(0.06) else between(0.005, 0.08) for _ in range(2))  # 0 touches the edge
    return Area(left, above, 1 - right, 1 - below)


def _colours(shape: str, dice: Dice) -> tuple[Colour, Colour]:
    if shape == "china":
        return dice.weighted(_CHINESE)
    if dice.chance(0.07):
        while True:  # any two colours that can be told apart
            paper, ink = dice.any_colour(), dice.any_colour()
            if abs(_brightness(paper) - _brightness(ink)) > _LEAST_CONTRAST:
                return paper, ink
    if shape == "bangla":
        return dice.weighted(_BANGLA)
    if shape == "us" and dice.chance(0.45):
        return dice.weighted(_AMERICAN)
    return dice.weighted(_LIGHT_ON_DARK if dice.chance(0.2 if shape in ("mid", "square") else 0.07) else _DARK_ON_LIGHT)


def _brightness(colour: Colour) -> float:
    return 0.3 * colour[0] + 0.59 * colour[1] + 0.11 * colour[2]
