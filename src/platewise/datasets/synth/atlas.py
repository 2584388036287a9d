"""A glyph atlas: many fonts rendered beforehand, in one .npz file. docs/synth.md describes it."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np

from platewise.errors import DataError
from platewise.text.alphabet import BANGLA_DIGITS, BANGLA_LETTERS, BANGLA_WORDS, HANZI, LATIN
from platewise.text.glyphs import GLYPH_HEIGHT, Font, Ink, cut_strip

# Fonts that real plates use, or close kin of them, by the start of their names.
_WEIGHTS = {"GL-": 40, "RG": 8, "OSP": 8, "osi": 8, "LiberationSans": 8, "barlow": 8}
_PICTURES = {
    "pictograms": "pictograms",
    "captions": "captions",
    "signs": "foreign-signs",
    "words": "foreign-words",
    "numerals": "foreign-numbers",
}


class Atlas(NamedTuple):
    fonts: list[Font]
    """A font is repeated to make it commoner."""
    pictures: dict[str, list[Ink]]


def load_atlas(path: Path | str) -> Atlas:
    try:
        with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            pictures = {kind: list(arrays[key]) for key, kind in _PICTURES.items() if key in arrays}
            fonts = list(_fonts(arrays))
    except OSError as error:
        raise DataError(f"{path}: {error.strerror}") from None
    except (BadZipFile, KeyError, ValueError):
        fonts = []
    if not fonts:
        raise DataError(f"{path}: not a glyph atlas")
    return Atlas(fonts, pictures)


def _fonts(arrays: np.lib.npyio.NpzFile) -> Iterator[Font]:
    for name in [key.removesuffix(".ink") for key in arrays if key.endswith(".ink")]:
        if name.startswith("stroke"):  # the generator draws its own
            continue
        strip, widths = arrays[f"{name}.ink"], arrays[f"{name}.widths"].tolist()
        if strip.shape != (GLYPH_HEIGHT, sum(widths)) or strip.dtype != np.uint8:
            raise ValueError(name)
        font = dict(zip(_tokens(name), cut_strip(strip, widths), strict=True))
        yield from [font] * next((weight for start, weight in _WEIGHTS.items() if name.startswith(start)), 1)


def _tokens(font_name: str) -> list[str]:
    if "bengali" in font_name.lower():
        return [*BANGLA_DIGITS, *BANGLA_LETTERS, *BANGLA_WORDS]
    return list(HANZI if "chinese" in font_name or font_name.startswith("wqy") else LATIN)
