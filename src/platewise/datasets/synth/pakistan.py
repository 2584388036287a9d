"""Pakistani plates: each province has its own design, and many owners have one made to their own taste."""

from typing import NamedTuple

from platewise.datasets.synth.dice import Colour, Dice
from platewise.datasets.synth.easel import Easel
from platewise.datasets.synth.emblems import draw_emblem
from platewise.datasets.synth.styles import BLACK, BLUE, GREEN, GREY, NAVY, RED, WHITE, YELLOW, Area, Style
from platewise.datasets.synth.texts import PlateText

REGION = "pk"
DESIGNED_SHARE = 0.8  # the others are drawn like any plate of their shape


class Design(NamedTuple):
    paper: Colour
    ink: Colour
    above: tuple[str, ...] = ("",)
    """The small lines to choose from. They are no part of the registration."""
    below: tuple[str, ...] = ("",)
    band: Colour | None = None
    """Down the left side, with a monogram."""
    band_name: str = ""


_CITIES = ("LAHORE", "KARACHI", "PESHAWAR", "QUETTA", "MULTAN", "CHAKWAL", "RAWALPINDI", "ISLAMABAD")
_BOASTS = ("ADVOCATE", "ATTORNEY AT LAW", "PRESS", "DOCTOR", "ENGINEER", "KHAN", "GUJJAR", "MALIK", "SUZUKI", "")
_PUNJAB = Design(WHITE, BLACK, band=(30, 140, 80), band_name="PUNJAB")
_ANY_SHAPE = {
    Design(WHITE, BLACK, below=("ICT ISLAMABAD",), band=(50, 100, 180)): 8,
    Design(WHITE, BLACK, ("ICT",), ("ISLAMABAD",)): 4,
    Design(BLACK, WHITE, ("ICT", ""), ("ISLAMABAD",)): 2,
    Design(YELLOW, BLACK, below=("SINDH",)): 6,
    Design(GREY, BLACK, ("KHYBER PAKHTUNKHWA", "BALOCHISTAN", "PUNJAB"), _CITIES): 3,
    Design(GREEN, WHITE, below=("GOVT OF PAKISTAN", "GOVT OF SINDH", "GOVT OF PUNJAB")): 2,
    **{
        Design(paper, ink, _BOASTS, (*_CITIES, *_BOASTS)): 1
        for paper, ink in ((WHITE, BLACK), (WHITE, RED), (BLACK, WHITE), (BLUE, YELLOW), (WHITE, NAVY))
    },
}
_TWO_ROWS = _ANY_SHAPE | {_PUNJAB: 60}


def choose_design(text: PlateText, dice: Dice) -> tuple[Design, Style]:
    design = dice.weighted(_TWO_ROWS if len(text.printed_rows) == 2 else _ANY_SHAPE)
    aspect = dice.uniform(1.1, 1.6) if len(text.printed_rows) == 3 else dice.uniform(1.8, 2.3)
    return design, Style("square", aspect, dice.near(design.paper, 14), dice.near(design.ink))


def print_design(easel: Easel, design: Design, row_count: int) -> Area:
    """Returns the room that is left for the registration."""
    dice, left = easel.dice, 0.0
    if design.band:
        left = dice.uniform(0.17, 0.27)
        easel.fill(Area(0, 0, left, 1), dice.near(design.band))
        draw_emblem(easel, Area(0.03, 0.12, left - 0.03, 0.7), YELLOW if design.band_name else WHITE)
        if design.band_name:
            easel.print_line(design.band_name, Area(0.02, 0.77, left - 0.02, 0.88), dice.choice((BLACK, WHITE)))

    edge = dice.uniform(0.06, 0.12) if row_count > 1 else dice.uniform(0.14, 0.24)
    room = Area(left + dice.uniform(0.02, 0.07), edge, dice.uniform(0.93, 0.98), 1 - edge)
    height = dice.uniform(0.1, 0.17)
    if above := dice.choice(design.above):
        _small_line(easel, above, room._replace(top=0.07, bottom=0.07 + height))
        room = room._replace(top=0.07 + height + dice.uniform(0.04, 0.09))
    if below := dice.choice(design.below):
        _small_line(easel, below, room._replace(top=0.92 - height, bottom=0.92))
        room = room._replace(bottom=0.92 - height - dice.uniform(0.04, 0.09))
    if dice.chance(0.7):
        easel.outline(Area(0, 0, 1, 1), easel.style.ink, dice.randint(1, 2))
    return room


def _small_line(easel: Easel, words: str, room: Area) -> None:
    natural = len(words) * (room.bottom - room.top) * easel.dice.uniform(0.7, 1.1) / easel.style.aspect
    inset = max(0, room.right - room.left - natural) / 2
    easel.print_line(words, room._replace(left=room.left + inset, right=room.right - inset), easel.style.ink)
