"""Rebuild the glyph sheets in the wheel from openly licensed fonts.

usage: python tools/build_glyphs.py

Needs npm, which fetches the fonts, and a Pillow that can shape text (on Debian, install libfribidi0).
"""

import json
import random
import string
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, features

from platewise.datasets.synth.font_files import open_face, render_font, render_glyph
from platewise.text.alphabet import BANGLA_DIGITS, BANGLA_LETTERS, BANGLA_WORDS, HANZI, LATIN, UMLAUTS
from platewise.text.glyphs import SHEETS

# Fontsource's name for each family, with the release that the sheets were made from.
FAMILIES = {
    "arimo": "5.3.0",
    "b612-mono": "5.3.0",
    "barlow-condensed": "5.3.1",
    "barlow-semi-condensed": "5.3.1",
    "hind-siliguri": "5.3.0",
    "noto-emoji": "5.3.2",
    "noto-sans-arabic": "5.3.0",
    "noto-sans-bengali": "5.3.0",
    "noto-sans-devanagari": "5.3.0",
    "noto-sans-jp": "5.3.1",
    "noto-sans-kr": "5.3.0",
    "noto-sans-sc": "5.3.1",
    "noto-sans-thai": "5.3.0",
    "noto-serif-bengali": "5.3.0",
    "noto-serif-sc": "5.3.0",
    "oswald": "5.3.0",
    "overpass": "5.3.1",
    "teko": "5.3.0",
}
BANGLA = [*BANGLA_DIGITS, *BANGLA_LETTERS, *BANGLA_WORDS]
# Sheet: family, Fontsource's subset and weight, tokens.
PLATE_FONTS = {
    "latin-arimo": ("arimo", "latin-700", LATIN),
    "latin-b612": ("b612-mono", "latin-700", LATIN),
    "latin-barlow": ("barlow-semi-condensed", "latin-600", LATIN),
    "latin-barlow-narrow": ("barlow-condensed", "latin-500", LATIN),
    "latin-oswald": ("oswald", "latin-400", LATIN),
    "latin-overpass": ("overpass", "latin-700", LATIN),
    "latin-teko": ("teko", "latin-400", LATIN),
    "han-sans": ("noto-sans-sc", "chinese-simplified-500", HANZI),
    "han-serif": ("noto-serif-sc", "chinese-simplified-900", HANZI),
    "bangla-sans": ("noto-sans-bengali", "bengali-600", BANGLA),
    "bangla-serif": ("noto-serif-bengali", "bengali-700", BANGLA),
    "bangla-hind": ("hind-siliguri", "bengali-600", [*BANGLA_DIGITS, *BANGLA_LETTERS, *BANGLA_WORDS[:8]]),
}
ARABIC = "ابجدرسصطعفقلمنهوي"
FOREIGN_SIGNS = [
    ("noto-sans-arabic", "arabic-600", ARABIC),
    ("noto-sans-thai", "thai-600", "กขฆงจฉชฌญฎฐณตทธนพภยลวศษสฬอฮ"),
    ("noto-sans-devanagari", "devanagari-600", "कखगचजपबमलसझ"),
    ("noto-sans-kr", "korean-700", "가나다마거너버서저고노모소오구누루수주하허호"),
    ("noto-sans-jp", "japanese-700", "さすせそたちなにぬねはほまめもゆられわ"),
]
PICTOGRAMS = "🌲🌴🌵🌸🌻🌽🌾🍀🍁🍊🍑🐂🐅🐎🐏🐓🐝🐟🐢🐬🐻🐾🦅🦁🦌⚓⚜♿🛡🗽⭐☀⛰👑🏰🔔"
GREY_STEP = 51  # six grey levels keep edges smooth and the sheets small


def main() -> None:
    if not features.check("raqm"):
        sys.exit("This Pillow cannot shape Bangla: install libfribidi")
    with tempfile.TemporaryDirectory() as folder:
        packages = [f"@fontsource/{family}@{version}" for family, version in FAMILIES.items()]
        subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, *packages], check=True)
        fonts = Path(folder, "node_modules", "@fontsource")
        sheets = draw_sheets(fonts)
        SHEETS.mkdir(exist_ok=True)
        (SHEETS / "LICENSE.txt").write_text(licence(fonts), "utf-8")
    for name, font in sheets.items():
        strip = np.uint8(np.round(np.hstack(list(font.values())) / GREY_STEP) * GREY_STEP)
        Image.fromarray(strip).save(SHEETS / f"{name}.webp", lossless=True, quality=100, method=6)
    widths = {name: {token: ink.shape[1] for token, ink in font.items()} for name, font in sheets.items()}
    (SHEETS / "index.json").write_text(json.dumps(widths, ensure_ascii=False) + "\n", "utf-8")


def draw_sheets(fonts):
    def file(family, style):
        return fonts / family / "files" / f"{family}-{style}-normal.woff2"

    sheets = {}
    for name, (family, style, tokens) in PLATE_FONTS.items():
        sheets[name] = render_font(file(family, style), tokens)
        if missing := set(tokens) - set(sheets[name]):
            sys.exit(f"{family} lacks {missing}")

    face = open_face(file("barlow-semi-condensed", "latin-600"))
    cap_top = face.getbbox("H", anchor="ls")[1]
    printable = string.ascii_letters + string.digits + string.punctuation + UMLAUTS + "·"
    # Smaller capitals leave room for accents and descenders, and stand on the Bangla letters' baseline.
    sheets["caption"] = {sign: render_glyph(face, sign, cap_top * 1.1, -cap_top * 0.08) for sign in printable}

    arabic, dice = file("noto-sans-arabic", "arabic-600"), random.Random(0)
    sheets["foreign-signs"] = {}
    for family, style, signs in FOREIGN_SIGNS:
        sheets["foreign-signs"] |= full_height(file(family, style), signs)
    sheets["foreign-words"] = full_height(arabic, ["".join(dice.choices(ARABIC, k=4)) for _ in range(30)])
    numbers = [" ".join(dice.choices("١٢٣٤٥٦٧٨٩۴۵۶", k=3)) for _ in range(20)]
    sheets["foreign-numbers"] = full_height(arabic, numbers)
    sheets["pictograms"] = full_height(file("noto-emoji", "emoji-700"), PICTOGRAMS)
    return sheets


def full_height(path, tokens):
    face = open_face(path)
    return {token: render_glyph(face, token, *face.getbbox(token, anchor="ls")[1::2]) for token in tokens}


def licence(fonts):
    """Every family's copyright line, and the licence that they share."""
    credits = []
    for family in FAMILIES:
        about = json.loads((fonts / family / "metadata.json").read_text("utf-8"))
        if about["license"]["type"] != "OFL-1.1":
            sys.exit(f"{family} is not under the Open Font License")
        holder = about["license"]["attribution"]
        credits.append(f"{about['family']}: {holder[: holder.find(')', len('Copyright (c)')) + 1] or holder}")
    terms = (fonts / "oswald" / "LICENSE").read_text("utf-8").split("\n", 1)[1]
    return "The glyphs in this folder were drawn from these fonts.\n\n" + "\n".join(credits) + "\n" + terms


if __name__ == "__main__":
    main()
