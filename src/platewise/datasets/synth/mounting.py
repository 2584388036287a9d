"""What a plate gets on the car: bolts, scratches and a holder."""

import cv2

from platewise.datasets.synth.canvas import HEIGHT, LEFT, TOP, WIDTH
from platewise.datasets.synth.easel import Easel
from platewise.datasets.synth.styles import BLACK, WHITE, Area

_IRON, _STEEL, _RUST, _MUD = (40, 40, 40), (200, 200, 200), (110, 70, 40), (90, 80, 70)


def mount(easel: Easel, text: Area) -> None:
    dice = easel.dice
    if dice.chance(0.65):
        _bolts(easel)
    for _ in range(dice.weighted({0: 88, 1: 8, 3: 4})):
        _scratch_or_spot(easel)
    if dice.chance(0.55):
        _holder(easel, text)


def _bolts(easel: Easel) -> None:
    dice, style = easel.dice, easel.style
    along_the_top = dice.chance(0.65)
    x, y = dice.uniform(0.04, 0.3), dice.uniform(0.06, 0.2) if along_the_top else dice.uniform(0.35, 0.65)
    colour = dice.near(dice.choice([_IRON, _STEEL, _RUST, style.paper, style.ink]))
    half_height = dice.uniform(0.023, 0.06)
    half_width = half_height / style.aspect
    for centre_y in (y, 1 - y) if along_the_top and dice.chance(0.4) else (y,):
        for centre_x in (x, 1 - x):
            area = Area(centre_x - half_width, centre_y - half_height, centre_x + half_width, centre_y + half_height)
            easel.ellipse(area, colour)


def _scratch_or_spot(easel: Easel) -> None:
    dice = easel.dice
    length, thickness = (22, 1) if dice.chance(0.5) else (3, dice.randint(3, 7))
    x, y = easel.point(dice.random(), dice.random())
    end = round(dice.gauss(x, length)), round(dice.gauss(y, length))
    colour = easel.style.paper if dice.chance(0.67) else dice.near(_MUD, 70)
    cv2.line(easel.rgb, (x, y), end, colour, thickness, cv2.LINE_AA)


def _holder(easel: Easel, text: Area) -> None:
    """A frame, often with a dealer's name, which may cover the plate right up to its characters."""
    dice, is_american = easel.dice, easel.style.shape == "us"
    side, above, below = dice.randint(1, 5), dice.randint(1, 6), dice.randint(2, 15)
    easel.alpha[TOP - above : TOP + HEIGHT + below, LEFT - side : LEFT + WIDTH + side] = 255
    lettering = dice.near(WHITE if easel.holder_colour[0] < 100 else BLACK)

    covered = dice.sometimes(1 if is_american else 0.2, 0, 1.02 - text.bottom)
    easel.fill(Area(0, 1 - covered, 1, 1.02), easel.holder_colour)
    if dice.chance(0.7):
        name = Area(dice.uniform(0.03, 0.3), 1.02 - covered, dice.uniform(0.7, 0.97), 0.98 + below / HEIGHT)
        easel.slogan(name, lettering)
    if is_american and dice.chance(0.6):
        covered = dice.uniform(0.03, text.top * 0.95)
        easel.fill(Area(0, -0.02, 1, covered), easel.holder_colour)
        name = Area(dice.uniform(0.1, 0.3), 0.02 - above / HEIGHT, dice.uniform(0.7, 0.9), covered - 0.01)
        easel.slogan(name, lettering)
