"""Turning font files into glyphs."""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from platewise.errors import DataError
from platewise.text.glyphs import CAP_HEIGHT, GLYPH_HEIGHT, PADDING, Font, Ink

FONT_SUFFIXES = {".otf", ".ttc", ".ttf", ".woff", ".woff2"}

_DRAWN_SIZE = 160  # large, so that shrinking smooths the edges
_NO_CHARACTER = "\U0010ffff"  # every font draws its "missing" sign for this
_FAINT = 40


def find_font_files(paths: Iterable[Path | str]) -> list[Path]:
    found = []
    for path in map(Path, paths):
        inside = [path] if path.is_file() else sorted(path.rglob("*"))
        fonts = [file for file in inside if file.suffix.lower() in FONT_SUFFIXES and not file.name.startswith(".")]
        if not fonts:
            cause = f"has no font file ({', '.join(sorted(FONT_SUFFIXES))})" if path.exists() else "does not exist"
            raise DataError(f"{path}: {cause}")
        found += fonts
    return found


def open_face(path: Path) -> ImageFont.FreeTypeFont:
    try:
        with path.open("rb") as file:  # given a name, Pillow would fall back on the system's font of that name
            return ImageFont.truetype(file, _DRAWN_SIZE)
    except OSError as error:
        raise DataError(f"{path}: not a font that can be read ({error})") from None


def render_font(path: Path, tokens: Iterable[str]) -> Font:
    """The tokens that the font has. Each script is scaled to fill the height of capitals."""
    face = open_face(path)
    missing = _fingerprint(face, _NO_CHARACTER)
    can_shape = face.layout_engine == ImageFont.Layout.RAQM
    scripts = defaultdict(list)
    for token in tokens:
        if (len(token) == 1 or can_shape) and all(_fingerprint(face, sign) not in (missing, b"") for sign in token):
            scripts[script_of(token)].append(token)
    font = {}
    for script, members in scripts.items():
        top, bottom = _body(face, script, members)
        for token in members:
            # As on real plates, a letter such as Č shrinks to make room for its accent.
            is_accented = script == "LATIN" and not token.isascii()
            own_top = min(top, face.getbbox(token, anchor="ls")[1] * 0.9) if is_accented else top
            font[token] = render_glyph(face, token, own_top, bottom)
    return font


def render_glyph(face: ImageFont.FreeTypeFont, token: str, top: float, bottom: float) -> Ink:
    """Draw a token so that the heights `top` and `bottom`, counted down from its baseline, span CAP_HEIGHT."""
    scale = CAP_HEIGHT / (bottom - top)
    left, _, right, _ = face.getbbox(token, anchor="ls")
    paper = Pillow.new("L", (math.ceil(right - left) + 1, round(GLYPH_HEIGHT / scale)))
    ImageDraw.Draw(paper).text((-left, PADDING / scale - top), token, 255, face, anchor="ls")
    ink = trim(np.asarray(paper))
    size = max(2, round(ink.shape[1] * scale)), GLYPH_HEIGHT
    return np.asarray(cv2.resize(ink, size, interpolation=cv2.INTER_AREA), np.uint8)


def trim(ink: Ink) -> Ink:
    columns = np.flatnonzero(ink.max(0) > _FAINT)
    return np.ascontiguousarray(ink[:, columns[0] : columns[-1] + 1]) if len(columns) else ink


def script_of(token: str) -> str:
    """The first word of the Unicode name, such as LATIN, CJK, BENGALI or THAI."""
    return "LATIN" if token.isascii() else unicodedata.name(token[0], "UNKNOWN").split()[0]


def _fingerprint(face: ImageFont.FreeTypeFont, sign: str) -> bytes:
    return bytes(face.getmask(sign)).strip(b"\0")


def _body(face: ImageFont.FreeTypeFont, script: str, tokens: list[str]) -> tuple[float, float]:
    """The top and bottom of a script's signs."""
    if script == "BENGALI":  # vowel signs reach above and below the letters
        top = face.getbbox("ম", anchor="ls")[1]
        return top * 1.2, -top * 0.1
    if script == "LATIN":  # the tail of Q must not make all letters smaller
        tokens = [token for token in tokens if token in "H8"] or tokens
    boxes = [face.getbbox(token, anchor="ls") for token in tokens]
    return min(box[1] for box in boxes), max(box[3] for box in boxes)
