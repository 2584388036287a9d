"""Pictures of every sign that the reader knows, so that drawing text needs no installed font and no text shaper."""

import json
from functools import cache, lru_cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from platewise.text.alphabet import Alphabet

Ink = NDArray[np.uint8]
"""Height x width, from 0 (bare) to 255 (covered)."""
Font = dict[str, Ink]
"""Each token's ink: GLYPH_HEIGHT high, and no wider than it must be."""

CAP_HEIGHT, PADDING = 48, 8  # of capitals, and the room above and below them, in pixels
GLYPH_HEIGHT = CAP_HEIGHT + 2 * PADDING
SHEETS = Path(__file__).with_name("glyph_sheets")

_CAPTION_SHEETS = ("han-sans", "bangla-sans", "caption")
_LETTER_GAP, _SPACE_WIDTH = 6, 12


@lru_cache(maxsize=256)
def render_text(text: str, height_px: int) -> Ink:
    """One line of text, read-only. A sign that is not known is drawn as an empty box."""
    font, alphabet = _caption_font()
    gap = np.zeros((GLYPH_HEIGHT, _LETTER_GAP), np.uint8)
    pieces = [gap]
    for token in alphabet.split(text):
        pieces += [font.get(token, _empty_box()), gap]
    line = np.hstack(pieces)
    size = max(1, round(line.shape[1] * height_px / GLYPH_HEIGHT)), height_px
    smoothing = cv2.INTER_AREA if height_px < GLYPH_HEIGHT else cv2.INTER_LINEAR
    ink = np.asarray(cv2.resize(line, size, interpolation=smoothing), np.uint8)
    ink.flags.writeable = False  # the cache shares it
    return ink


@cache
def sheet_widths() -> dict[str, dict[str, int]]:
    """The tokens on each sheet, from left to right, with their widths."""
    return json.loads((SHEETS / "index.json").read_bytes())


@cache
def load_sheet(name: str) -> Font:
    sheet = cv2.imdecode(np.fromfile(SHEETS / f"{name}.webp", np.uint8), cv2.IMREAD_GRAYSCALE)
    widths = sheet_widths()[name]
    return dict(zip(widths, cut_strip(np.asarray(sheet, np.uint8), list(widths.values())), strict=True))


def cut_strip(strip: Ink, widths: list[int]) -> list[Ink]:
    return [np.ascontiguousarray(piece) for piece in np.split(strip, np.cumsum(widths)[:-1], axis=1)]


@cache
def _caption_font() -> tuple[Font, Alphabet]:
    font = {token: ink for name in _CAPTION_SHEETS for token, ink in load_sheet(name).items()}
    font[" "] = np.zeros((GLYPH_HEIGHT, _SPACE_WIDTH), np.uint8)
    return font, Alphabet(font)


@cache
def _empty_box() -> Ink:
    box = np.zeros((GLYPH_HEIGHT, CAP_HEIGHT // 2), np.uint8)
    box[PADDING:-PADDING] = 255
    box[PADDING + 3 : -PADDING - 3, 3:-3] = 0
    return box
