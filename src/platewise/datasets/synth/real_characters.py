"""New plates from the characters of real ones: swapped within their plate, or gathered into fonts."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from platewise.datasets.synth.canvas import PlateImage, resize
from platewise.datasets.synth.dice import Dice
from platewise.datasets.synth.segmentation import Character, find_characters
from platewise.text.alphabet import LATIN
from platewise.text.glyphs import CAP_HEIGHT, PADDING, Font, Ink
from platewise.text.spelling import fold

_SHORTEST_TEXT = 4
_USUAL_GLYPH_WIDTH = 28
_ENOUGH_FOR_A_SOURCE = 5
_THUMBNAIL = 10, 14
_NEIGHBOURS, _REFERENCES_EACH = 12, 150


class _Separable(NamedTuple):
    plate: PlateImage
    source: str
    boxes: list[tuple[int, int, int, int]]


class RealCharacters:
    """What `harvest` found. Its length is the number of plates whose characters could all be cut out."""

    def __init__(self) -> None:
        self._plates: list[_Separable] = []
        # By source and character, from light to bold; the source None holds all.
        self._glyphs: dict[tuple[str | None, str], list[Ink]] = defaultdict(list)

    def __len__(self) -> int:
        return len(self._plates)

    def reassemble(self, rng: np.random.Generator) -> PlateImage:
        """Letters take each other's places, and so do digits: the plate stays real, but cannot be learnt by heart."""
        dice = Dice(rng)
        plate, _, boxes = dice.choice(self._plates)
        rgba, text = plate.rgba.copy(), ""
        pieces = [(char, _grown(box)) for char, box in zip(plate.text, boxes, strict=True)]
        for replaced, place in pieces:
            height, width = rgba[place].shape[:2]
            fitting = [
                (char, plate.rgba[origin])
                for char, origin in pieces
                if char.isdigit() == replaced.isdigit() and 0.75 < plate.rgba[origin].shape[1] / width < 1.35
            ]
            char, pixels = dice.choice(fitting)
            rgba[place] = resize(pixels, (width, height))
            text += char
        return plate._replace(rgba=rgba, rows=(text,))

    def font(self, dice: Dice) -> Font:
        """Glyphs of one source and of like weight. Characters that no plate had are left out."""
        source, boldness = dice.choice(self._plates).source, dice.uniform(0.1, 0.8)
        font = {}
        for char in LATIN:
            glyphs = self._glyphs.get((source, char), [])
            if len(glyphs) < _ENOUGH_FOR_A_SOURCE:
                glyphs = self._glyphs.get((None, char), [])
            if glyphs:
                font[char] = glyphs[int((boldness + dice.uniform(0, 0.19)) * len(glyphs))]
        return font

    def _add(self, plate: PlateImage, source: str, characters: list[Character]) -> None:
        self._plates.append(_Separable(plate, source, [character.box for character in characters]))
        usual_width = np.median([character.ink.shape[1] for character in characters])
        for char, (ink, _) in zip(plate.text, characters, strict=True):
            width = max(3, round(ink.shape[1] / usual_width * _USUAL_GLYPH_WIDTH))
            glyph = np.pad(resize(ink, (width, CAP_HEIGHT)), ((PADDING, PADDING), (0, 0)))
            self._glyphs[source, char].append(glyph)
            self._glyphs[None, char].append(glyph)


def harvest(plates: Sequence[PlateImage], sources: Sequence[str], rng: np.random.Generator) -> RealCharacters:
    """Cut up the one-row Latin plates. `sources` names each plate's data set, whose fonts are likely to be alike."""
    cut = [
        (plate, source, characters)
        for plate, source in zip(plates, sources, strict=True)
        if len(plate.rows) == 1 and len(plate.text) >= _SHORTEST_TEXT and set(plate.text) <= set(LATIN)
        if (characters := find_characters(plate))
    ]
    real = RealCharacters()
    if not cut:
        return real
    labels = fold("".join(plate.text for plate, _, _ in cut))
    typical = _typical([character.ink for *_, characters in cut for character in characters], labels, rng)
    start = 0
    for plate, source, characters in cut:
        if typical[start : start + len(characters)].all():
            real._add(plate, source, characters)
        start += len(characters)
    for glyphs in real._glyphs.values():
        glyphs.sort(key=lambda glyph: cv2.mean(glyph)[0])
    return real


def _typical(inks: list[Ink], labels: str, rng: np.random.Generator) -> NDArray[np.bool_]:
    """Whether each glyph looks like others with its label. If not, the label is wrong or the cut is bad."""
    shapes = np.array([resize(ink, _THUMBNAIL).ravel() for ink in inks], np.float32)
    shapes -= shapes.mean(1, keepdims=True)
    shapes /= np.linalg.norm(shapes, axis=1, keepdims=True) + 1
    chars, counts = np.array(list(labels)), Counter(labels)
    # Comparing with a sample of each character keeps the time linear.
    references = np.concatenate([rng.permutation(np.flatnonzero(chars == char))[:_REFERENCES_EACH] for char in counts])
    neighbours = min(_NEIGHBOURS, len(references))
    agreeing = []
    for part in np.array_split(np.arange(len(chars)), len(chars) // 1000 + 1):
        nearest = np.argpartition(-shapes[part] @ shapes[references].T, neighbours - 1, axis=1)[:, :neighbours]
        agreeing.append((chars[references[nearest]] == chars[part, None]).sum(1))
    # A character that few plates have cannot have many like neighbours.
    return np.concatenate(agreeing) >= [min(_NEIGHBOURS // 3, (counts[char] + 1) // 2) for char in labels]


def _grown(box: tuple[int, int, int, int]) -> tuple[slice, slice]:
    left, top, right, bottom = box
    return slice(top - 1, bottom + 1), slice(left - 1, right + 1)
