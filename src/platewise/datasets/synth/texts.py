"""Choosing what a plate says."""

import re
import string
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate, compress
from typing import NamedTuple

from platewise.datasets.synth.dice import Dice
from platewise.errors import OptionError
from platewise.text.alphabet import BANGLA_WORDS, FOREIGN, Alphabet
from platewise.text.formats import Formats, Layout, split_codes
from platewise.text.patterns import ROW_BREAK, SEPARATORS, parse_pattern

WORDS = Alphabet(BANGLA_WORDS)
WORLD_SHARES = {"wide": 26, "mid": 20, "us": 27, "square": 12, "china": 5, "bangla": 8.5, "foreign": 1.5}
"""Of each family of plates, when no region is named: by shape, except for those with signs of unknown scripts."""

_LATIN_FAMILIES = ("wide", "mid", "us", "square")
_FOLDED_SHARE = 0.15  # of a series that can stand in one row or in two
_THREE_ROW_SHARE = 0.06  # of square plates
_FREE_FORM_SHARE = 0.22
_RAREST, _MOST_BOOST = 0.001, 50  # layouts are made commoner until each character is on this share of plates
_LETTERS, _DIGITS = string.ascii_uppercase, string.digits
_FREE_SLOTS = [_LETTERS, _LETTERS, _DIGITS, _DIGITS, _DIGITS + _LETTERS]
_GROUP = re.compile(r"\w+")


class PlateText(NamedTuple):
    printed_rows: tuple[str, ...]
    """With separators and emblems."""
    shape: str
    region: str = ""

    @property
    def rows(self) -> tuple[str, ...]:
        return tuple("".join(char for char in row if char not in SEPARATORS) for row in self.printed_rows)


class TextSource:
    """Texts of the named regions and patterns, in equal shares; or else of the whole world, some in no known format."""

    def __init__(self, regions: Iterable[str], patterns: Iterable[str], emphasis: Mapping[str, float]) -> None:
        if unknown := set(emphasis) - set(WORLD_SHARES):
            raise OptionError(f"unknown shape {min(unknown)!r}: use {', '.join(WORLD_SHARES)}")
        chosen = [Formats([code]).layouts for code in split_codes(regions)] + [*map(_layouts_of, patterns)]
        self._is_world = not chosen
        layouts = [form for group in chosen or [Formats().layouts] for layout in group for form in _forms(layout)]
        if self._is_world:
            layouts = _with_world_shares(layouts)
        frequencies = _frequencies(layouts)
        self._layouts = layouts
        self._cumulative = list(
            accumulate(
                layout.share * _boost(layout, frequencies) * emphasis.get(_family(layout), 1) for layout in layouts
            )
        )
        if self._cumulative[-1] <= 0:
            raise OptionError("the shapes leave no plate to draw")
        slots = {slot for layout in layouts for slot in layout.slots} | set(_FREE_SLOTS)
        self._slot_weights = {slot: _balanced(slot, frequencies) for slot in slots}

    def tokens(self) -> set[str]:
        """Everything that a text can hold."""
        has_words = any(_single_slots(layout) != layout.slots for layout in self._layouts)
        slots = {slot for layout in self._layouts for slot in _single_slots(layout)}
        return set(BANGLA_WORDS if has_words else ()).union(*slots)

    def draw(self, dice: Dice) -> PlateText:
        layout = dice.choices(self._layouts, cum_weights=self._cumulative)[0]
        if self._is_world and _family(layout) in _LATIN_FAMILIES and dice.chance(_FREE_FORM_SHARE):
            layout = _free_form(layout.shape, dice)
        printed = layout.fill(self._characters(layout, dice))
        rows = [row.strip() for row in printed.split(ROW_BREAK) if row.strip(SEPARATORS)]
        if layout.shape == "square" and len(rows) == 2 and layout.region and dice.chance(_THREE_ROW_SHARE):
            rows = _three_rows(rows)
        elif layout.shape == "bangla" and layout.region and dice.chance(0.2):  # the letter may open the second row
            rows = [rows[0][:-2], f"{rows[0][-1]}{dice.choice(' -')}{rows[1]}"]
        return PlateText(tuple(rows), layout.shape, layout.region)

    def _characters(self, layout: Layout, dice: Dice) -> str:
        with_runs = dice.chance(0.06)  # runs of one character are rare by chance, and hard for CTC
        text = ""
        for slot in layout.slots:
            if with_runs and text and text[-1] in slot and dice.chance(0.7):
                text += text[-1]
            else:
                text += dice.choices(slot, cum_weights=self._slot_weights[slot])[0]
        return text


def _layouts_of(typed: str) -> list[Layout]:
    shape, forms = parse_pattern(typed)
    return [Layout("", share, slots, template, shape) for share, slots, template in forms]


def _forms(layout: Layout) -> Iterator[Layout]:
    """In each of these, a row break is certain."""
    if ROW_BREAK not in layout.template or layout.shape in ("square", "bangla") or not layout.region:
        yield layout
        return
    yield layout._replace(share=layout.share * (1 - _FOLDED_SHARE), template=layout.template.replace(ROW_BREAK, ""))
    yield layout._replace(share=layout.share * _FOLDED_SHARE, shape="china" if layout.shape == "china" else "square")


def _family(layout: Layout) -> str:
    return "foreign" if FOREIGN in layout.slots else layout.shape


def _single_slots(layout: Layout) -> tuple[str, ...]:
    """The slots that are drawn one by one: all but those of Bangla words, which are drawn whole."""
    tokens = WORDS.split("".join(slot[0] for slot in layout.slots))
    stands_alone = [len(token) == 1 for token in tokens for _ in token]
    return tuple(compress(layout.slots, stands_alone))


def _with_world_shares(layouts: list[Layout]) -> list[Layout]:
    totals: dict[str, float] = defaultdict(float)
    for layout in layouts:
        totals[_family(layout)] += layout.share
    scales = {family: WORLD_SHARES[family] / total for family, total in totals.items()}
    return [layout._replace(share=layout.share * scales[_family(layout)]) for layout in layouts]


def _frequencies(layouts: list[Layout]) -> dict[str, float]:
    """How often each character stands on one plate, on average."""
    total = sum(layout.share for layout in layouts)
    by_slot: dict[str, float] = defaultdict(float)
    for layout in layouts:
        for slot in _single_slots(layout):
            by_slot[slot] += layout.share / total
    frequencies: dict[str, float] = defaultdict(float)
    for slot, share in by_slot.items():
        for char in slot:
            frequencies[char] += share / len(slot)
    return dict(frequencies)


def _boost(layout: Layout, frequencies: dict[str, float]) -> float:
    rarest_slot = min((max(frequencies[char] for char in slot) for slot in _single_slots(layout)), default=1)
    return min(max(1, _RAREST / rarest_slot), _MOST_BOOST)


def _balanced(slot: str, frequencies: dict[str, float]) -> list[float]:
    """Cumulative weights that favour rare characters. Digits, where letters may stand too, keep twice their share."""
    weights = {char: frequencies.get(char, _RAREST) ** -0.5 for char in slot}
    counts = Counter(char.isdigit() for char in slot)
    totals = {kind: sum(weights[char] for char in slot if char.isdigit() == kind) for kind in counts}
    scales = {kind: counts[kind] * (2 if kind else 1) / totals[kind] for kind in counts}
    return list(accumulate(weights[char] * scales[char.isdigit()] for char in slot))


def _free_form(shape: str, dice: Dice) -> Layout:
    """A personalised plate, or one in a format that we do not know."""

    def group(longest: int) -> list[str]:
        runs = [[dice.choice(_FREE_SLOTS)] * dice.randint(1, 4) for _ in range(dice.randint(1, 2))]
        return [slot for run in runs for slot in run][:longest]

    if shape == "us" and dice.chance(0.35):
        groups = [[_LETTERS] * dice.randint(1, 4), [_LETTERS] * dice.randint(1, 4)]
    else:
        groups = [group(4), group(4 if shape == "us" else 5)]
    joint = ROW_BREAK if shape == "square" else dice.choice(["", "", " ", " ", "-", "*", "·"])
    template = "#" * len(groups[0]) + joint + "#" * len(groups[1])
    if shape != "us" and dice.chance(0.4):
        groups.append(group(2))
        template += dice.choice(" -") + "#" * len(groups[2])
    return Layout("free", 0, tuple(slot for group in groups for slot in group), template, shape)


def _three_rows(rows: list[str]) -> list[str]:
    """Break the longer row after its first group, if it has several."""
    at = 0 if len(rows[0]) > len(rows[1]) else 1
    first, *others = _GROUP.findall(rows[at]) or [""]
    return [*rows[:at], first, " ".join(others), *rows[at + 1 :]] if others and FOREIGN not in rows[at] else rows
