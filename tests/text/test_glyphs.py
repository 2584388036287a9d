import string

import numpy as np
import pytest

from platewise.text.alphabet import BANGLA_DIGITS, BANGLA_LETTERS, BANGLA_WORDS, HANZI, UMLAUTS
from platewise.text.glyphs import GLYPH_HEIGHT, SHEETS, load_sheet, render_text, sheet_widths


def test_every_token_has_a_glyph_of_its_own():
    tokens = [*string.printable.strip(), *UMLAUTS, "·", *HANZI, *BANGLA_DIGITS, *BANGLA_LETTERS, *BANGLA_WORDS]
    pictures = {render_text(token, GLYPH_HEIGHT).tobytes() for token in [*tokens, "Ж"]}
    assert len(pictures) == len(tokens) + 1


def test_a_bangla_word_is_one_joined_glyph():
    word = render_text("ঢাকা", GLYPH_HEIGHT)
    inked = np.flatnonzero(word.max(0) > 127)
    assert (np.diff(inked) == 1).all()  # its headline runs through


@pytest.mark.parametrize("text", ["AB-123 0.98", "Ж\n😀", " ", ""])
@pytest.mark.parametrize("height", [1, 14, 200])
def test_any_text_at_any_height(text, height):
    ink = render_text(text, height)
    assert (len(ink), ink.dtype) == (height, np.uint8)
    assert ink.any() == bool(text.strip())


def test_callers_cannot_spoil_the_cache():
    with pytest.raises(ValueError, match="read-only"):
        render_text("AB", 20)[:] = 0


def test_the_sheets_are_whole_small_and_credited():
    for name, widths in sheet_widths().items():
        assert [ink.shape for ink in load_sheet(name).values()] == [(GLYPH_HEIGHT, width) for width in widths.values()]
    assert sum(file.stat().st_size for file in SHEETS.iterdir()) < 300_000
    assert "SIL OPEN FONT LICENSE" in (SHEETS / "LICENSE.txt").read_text("utf-8")
