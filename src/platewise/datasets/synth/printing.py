"""What is printed on a plate beside its registration: scenery, a country band, slogans and a rim."""

import string

import cv2
import numpy as np

from platewise.datasets.synth.canvas import HEIGHT, PLATE_AREA, WIDTH
from platewise.datasets.synth.easel import WHOLE_PLATE, Easel
from platewise.datasets.synth.emblems import draw_emblem
from platewise.datasets.synth.styles import BLACK, BLUE, GREEN, WHITE, YELLOW, Area

_BAND_CHANCES = {"wide": 0.75, "square": 0.2, "mid": 0.08}
_BAND_COLOURS = {(20, 60, 170): 8, GREEN: 1, BLACK: 1, (70, 130, 220): 1, YELLOW: 1}
_SOLID = np.full((2, 2), 255, np.uint8)


def print_background(easel: Easel, text: Area, row_count: int) -> Area:
    """Returns the room that is left for the registration."""
    dice, is_american = easel.dice, easel.style.shape == "us"
    if dice.chance(0.6 if is_american else 0.1):
        _scenery(easel)
    if dice.chance(_BAND_CHANCES.get(easel.style.shape, 0)):
        text = _country_bands(easel, text)
    elif is_american and dice.chance(0.17):
        text = _side_picture(easel, text)
    if is_american and dice.chance(0.12):
        text = _stacked_letters(easel, text)
    row_height = (text.bottom - text.top) / row_count
    least_height = 0.08 if easel.style.shape in ("us", "square") else 0.17
    for top, bottom in ((0.03, text.top - 0.03), (text.bottom + 0.03, 0.98)):
        if bottom - top > least_height and dice.chance(0.9):
            _small_line(easel, top, bottom, tallest=row_height * (0.55 if row_count == 1 else 0.75))
    if dice.chance(0.6):
        inset = dice.randint(0, 2)
        rim = Area(inset / WIDTH, inset / HEIGHT, 1 - inset / WIDTH, 1 - inset / HEIGHT)
        easel.outline(rim, easel.style.ink, dice.randint(1, 2))
    return text


def _scenery(easel: Easel) -> None:
    """A pale picture behind the characters."""
    dice, face = easel.dice, easel.rgb[PLATE_AREA]
    bare = easel.rgb.copy()
    face[:] = easel.artwork()
    for _ in range(dice.randint(0, 3)):
        x, y, radius = dice.random(), dice.random(), dice.uniform(0.05, 0.22)
        draw_emblem(easel, Area(x - radius, y - 4 * radius, x + radius, y + 4 * radius), easel.style.ink)
    strength = dice.uniform(0.08, 0.5)
    bare[PLATE_AREA] = cv2.addWeighted(bare[PLATE_AREA], 1 - strength, face, strength, 0)
    easel.rgb = bare
    if dice.chance(0.35):  # a skyline along the top or the foot
        peaks = dice.arrays.uniform(0.1, dice.uniform(0.2, 0.5), (1, dice.randint(2, 30)))
        heights = np.linspace(0, 1, HEIGHT)[:: dice.choice((1, -1)), None]
        land = (heights < cv2.resize(peaks, (WIDTH, 1))) * np.uint8(dice.randint(90, 220))
        easel.stamp(land, WHOLE_PLATE, easel.artwork() if dice.chance(0.5) else dice.any_colour())


def _country_bands(easel: Easel, text: Area) -> Area:
    dice, style = easel.dice, easel.style
    width = dice.uniform(0.06, 0.1) * (2 if style.shape == "square" else 1)
    on_left, on_right = dice.weighted({(True, False): 72, (True, True): 22, (False, True): 6})
    is_plain = style.shape != "square" and dice.chance(0.2)
    paper, ink = (style.paper, style.ink) if is_plain else (dice.near(dice.weighted(_BAND_COLOURS)), WHITE)
    for left in [0.0] * on_left + [1 - width] * on_right:
        right = left + width
        easel.fill(Area(left, 0, right, 1), paper)
        badge = Area(left + 0.1 * width, dice.uniform(0.05, 0.2), right - 0.1 * width, dice.uniform(0.35, 0.55))
        if dice.chance(0.5):
            draw_emblem(easel, badge, YELLOW)
        else:
            stripes = dice.arrays.integers(256, size=dice.choice([(3, 1, 3), (1, 3, 3)]), dtype=np.uint8)
            easel.stamp(_SOLID, badge, stripes)
        inset = dice.uniform(0.08, 0.3) * width
        code = Area(left + inset, dice.uniform(0.54, 0.68) + 0.08 * is_plain, right - inset, dice.uniform(0.85, 0.94))
        easel.small_print(code, ink, (1, 3), string.ascii_uppercase if left == 0 or is_plain else string.digits)
    if dice.chance(0.3):
        easel.outline(Area(width * on_left, 0.02, 1 - width * on_right, 0.99), style.ink, 1)
    return text._replace(
        left=width + dice.uniform(0.005, 0.05) if on_left else text.left,
        right=1 - width - dice.uniform(0.005, 0.04) if on_right else text.right,
    )


def _side_picture(easel: Easel, text: Area) -> Area:
    width = easel.dice.uniform(0.15, 0.27)
    if easel.dice.chance(0.8):
        draw_emblem(easel, Area(0.02, 0.1, width, 0.95), easel.style.ink)
        return text._replace(left=width)
    draw_emblem(easel, Area(1 - width, 0.1, 0.98, 0.95), easel.style.ink)
    return text._replace(right=1 - width)


def _stacked_letters(easel: Easel, text: Area) -> Area:
    """Small letters above each other, which labels leave out."""
    dice = easel.dice
    count, width, on_left = dice.choice((2, 2, 2, 3, 4)), dice.uniform(0.05, 0.11), dice.chance(0.7)
    left, step = text.left if on_left else text.right - width, (text.bottom - text.top) / count
    for place in range(count):
        area = Area(left, text.top + place * step, left + width, text.top + (place + 1) * step)
        easel.small_print(area, easel.style.ink, (1, 1), string.ascii_uppercase)
    return text._replace(left=left + width + 0.02) if on_left else text._replace(right=left - 0.02)


def _small_line(easel: Easel, top: float, bottom: float, tallest: float) -> None:
    """A state, a city, a slogan or an expiry date, with tax stickers in the corners."""
    dice, shape, is_above = easel.dice, easel.style.shape, bottom < 0.5
    colour = easel.style.ink if dice.chance(0.6) else dice.any_colour()
    if dice.chance(0.22):
        strip = Area(0, 0, 1, bottom) if is_above else Area(0, top, 1, 1)
        easel.fill(strip, dice.near(BLUE) if dice.chance(0.6) else dice.any_colour())
        colour = WHITE
    spare = max(dice.uniform(0, 0.25) * (bottom - top), (bottom - top - tallest) / 2)
    if shape == "mid" and not is_above and dice.chance(0.5):
        date = Area(dice.uniform(0.25, 0.5), top + spare, dice.uniform(0.65, 0.85), bottom - spare)
        easel.small_print(date, colour, (4, 5), string.digits * 2 + "   ")
    else:
        inset = dice.uniform(0.08, 0.35)
        easel.slogan(Area(inset, top + spare, 1 - inset, bottom - spare), colour)
    for left in (0.03, 0.85):
        if dice.chance(0.45 if shape == "us" else 0.1):
            easel.fill(Area(left, top, left + 0.12, bottom), dice.any_colour())
            easel.small_print(Area(left + 0.01, top + 0.02, left + 0.11, bottom - 0.02), dice.any_colour(), (2, 4))
