"""All the glyphs and small pictures that a generator can draw on."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from platewise.datasets.synth.atlas import load_atlas
from platewise.datasets.synth.dice import Dice
from platewise.datasets.synth.font_files import find_font_files, render_font
from platewise.datasets.synth.stroke_fonts import StrokeFont
from platewise.errors import DataError, OptionError
from platewise.text.alphabet import FOREIGN, LATIN, UMLAUTS
from platewise.text.glyphs import Ink, load_sheet, sheet_widths

Glyphs = Mapping[str, Ink]

_STROKE_FONTS = 320
_SHEET_WEIGHTS = {"latin": 8, "han": 1, "bangla": 1}
_PICTURE_SHEETS = ("pictograms", "foreign-signs", "foreign-words", "foreign-numbers")
_USERS_SHARE = 0.75
_NARROWEST_PICTURE = 20  # a foreign sign that is a mere bar would pass for a 1


class TypeCase:
    """Stroke fonts, the wheel's sheets, an atlas and the user's font files, which between them must have `tokens`."""

    def __init__(
        self, tokens: set[str], font_paths: Iterable[Path | str] = (), atlas: Path | str | None = None
    ) -> None:
        self._stock: list[Glyphs] = [StrokeFont(number) for number in range(_STROKE_FONTS)]
        for name in sheet_widths():
            if weight := _SHEET_WEIGHTS.get(name.partition("-")[0]):
                self._stock += [load_sheet(name)] * weight
        self.pictures: dict[str, list[Ink]] = {"captions": []}
        for name in _PICTURE_SHEETS:
            self.pictures[name] = [ink for ink in load_sheet(name).values() if ink.shape[1] >= _NARROWEST_PICTURE]
        if atlas is not None:
            fonts, pictures = load_atlas(atlas)
            self._stock += fonts
            for name, inks in pictures.items():
                self.pictures[name] += inks

        needed = sorted({*tokens, *LATIN} - {*UMLAUTS, FOREIGN})  # those two are made from other glyphs
        files = find_font_files(font_paths)
        self._users: list[Glyphs] = [render_font(file, needed) for file in files]
        if files and not any(self._users):
            raise DataError(f"{files[0].parent}: no font here has any character of these plates")
        self._having: dict[str, tuple[list[Glyphs], list[Glyphs]]] = {}
        drawable = set[str]().union(*self._stock, *self._users)
        if missing := [token for token in needed if token not in drawable]:
            more = " and more" if len(missing) > 10 else ""
            raise OptionError(f"no font has {' '.join(missing[:10])}{more}: name fonts that do with --fonts")

    def font_with(self, token: str, dice: Dice) -> Glyphs:
        if token not in self._having:
            users, stock = ([font for font in fonts if token in font] for fonts in (self._users, self._stock))
            self._having[token] = users, stock
        users, stock = self._having[token]
        return dice.choice(users if users and (not stock or dice.chance(_USERS_SHARE)) else stock)
