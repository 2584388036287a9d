"""Drawing whole plates."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np

from platewise.datasets.synth import pakistan
from platewise.datasets.synth.canvas import PlateImage
from platewise.datasets.synth.dice import Dice
from platewise.datasets.synth.easel import Easel
from platewise.datasets.synth.mounting import mount
from platewise.datasets.synth.printing import print_background
from platewise.datasets.synth.real_characters import RealCharacters
from platewise.datasets.synth.registration import paint_registration
from platewise.datasets.synth.styles import Area, choose_style, text_area
from platewise.datasets.synth.texts import PlateText, TextSource
from platewise.datasets.synth.type_case import TypeCase
from platewise.datasets.synth.typesetting import Typesetter
from platewise.imaging.geometry import Image

_REAL_FONT_SHARE = 0.22


class PlateGenerator:
    """Clean, frontal plates; `paste` and `photograph` make photos of them. Can be pickled.

    Args:
        regions: codes as for `--region`. With no region and no pattern, plates come from the whole world.
        patterns: further formats, in the notation of docs/formats.md.
        fonts: font files, or folders of them. Where they have a character, they are used on most plates.
        atlas: a glyph atlas with more fonts.
        photos: pictures to cut the plates' artwork from.
        real: characters cut from real plates, which serve as fonts too.
        shapes: factors on how common each family of plates is, as in `{"bangla": 2}`.
        reassembled: the share of plates that are real ones with their characters swapped around.
    """

    def __init__(
        self,
        regions: Iterable[str] = (),
        *,
        patterns: Iterable[str] = (),
        fonts: Iterable[Path | str] = (),
        atlas: Path | str | None = None,
        photos: Sequence[Image] = (),
        real: RealCharacters | None = None,
        shapes: Mapping[str, float] | None = None,
        reassembled: float = 0.13,
    ) -> None:
        self.photos = photos
        self._texts = TextSource(regions, patterns, shapes or {})
        self._case = TypeCase(self._texts.tokens(), fonts, atlas)
        self._real, self._reassembled = real, reassembled

    def draw(self, rng: np.random.Generator) -> PlateImage:
        dice = Dice(rng)
        if self._real and dice.chance(self._reassembled):
            return self._real.reassemble(rng)
        text = self._texts.draw(dice)
        easel, room = self._blank_plate(text, dice)
        latin = self._real.font(dice) if self._real and dice.chance(_REAL_FONT_SHARE) else None
        paint_registration(easel, text.printed_rows, room, Typesetter(self._case, dice, latin))
        mount(easel, room)
        rgba = np.asarray(cv2.cvtColor(easel.rgb, cv2.COLOR_RGB2RGBA), np.uint8)
        rgba[..., 3] = easel.alpha
        return PlateImage(rgba, text.rows, easel.style.aspect)

    def _blank_plate(self, text: PlateText, dice: Dice) -> tuple[Easel, Area]:
        """With all that is printed on it but the registration, and the room for that."""
        if text.region == pakistan.REGION and dice.chance(pakistan.DESIGNED_SHARE):
            design, style = pakistan.choose_design(text, dice)
            easel = Easel(style, self._case, self.photos, dice)
            return easel, pakistan.print_design(easel, design, len(text.printed_rows))
        easel = Easel(choose_style(text, dice), self._case, self.photos, dice)
        return easel, print_background(easel, text_area(text, dice), len(text.printed_rows))
