"""National plate formats as a probability distribution over texts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from platewise.errors import OptionError
from platewise.text.patterns import DIVIDER, EMBLEM, PLACE, ROW_BREAK, Region, all_regions, variants

_ALIASES = {"uk": "gb", "usa": "us", "el": "gr", "uae": "ae"}
_DAMPING = 0.7  # a region's weight is its fleet to this power, so that small countries still count
_AS_PRINTED = str.maketrans({ROW_BREAK: "", EMBLEM: " ", DIVIDER: " "})


class Match(NamedTuple):
    region: str
    formatted: str


class Layout(NamedTuple):
    """A region's texts of one length, all equally likely."""

    region: str
    share: float
    """Of all plates in the chosen regions."""
    slots: tuple[str, ...]
    """The characters allowed in each place."""
    template: str
    shape: str

    @property
    def text_probability(self) -> float:
        probability = self.share
        for slot in self.slots:
            probability /= len(slot)
        return probability

    def fill(self, text: str) -> str:
        """The text with the separators, emblems and row break of the template."""
        return self.template.replace(PLACE, "{}").format(*text)


class Formats:
    """The formats of some regions, or by default of the whole world. Safe to share between threads."""

    def __init__(self, regions: Iterable[str] = ()) -> None:
        self.regions = choose_regions(regions)
        self._indexes: dict[int, _Index] = {}

    def likelihood(self, text: str) -> float:
        """The chance that a plate from these regions has this text, which is without separators; 0 if none can."""
        index = self._index(len(text))
        return index.total_probability(index.fitting(text))

    def match(self, text: str) -> Match | None:
        """The likeliest region for a text, and the text with its separators."""
        index = self._index(len(text))
        fitting = index.fitting(text)
        if not fitting:
            return None
        layout = index.layouts[next(_set_bits(fitting))]
        return Match(layout.region, layout.fill(text).translate(_AS_PRINTED).strip())

    @cached_property
    def layouts(self) -> list[Layout]:
        weights = [region.vehicles_millions**_DAMPING for region in self.regions]
        total, layouts = sum(weights), []
        for region, weight in zip(self.regions, weights, strict=True):
            unit = weight / total / sum(series.weight for series in region.series)
            for series in region.series:
                for share, slots, template in variants(series.pattern, region.sets):
                    layouts.append(Layout(region.code, unit * series.weight * share, slots, template, series.shape))
        return layouts

    def as_json(self) -> dict[str, Any]:
        """The layouts as plain data, likeliest first, for matchers in other languages: see docs/formats.md."""
        sets = {slot: None for layout in self.layouts for slot in layout.slots}
        numbers = {slot: number for number, slot in enumerate(sets)}
        return {
            "version": 1,
            "sets": list(sets),
            "layouts": [
                [
                    layout.region,
                    float(f"{layout.text_probability:.4g}"),
                    [numbers[slot] for slot in layout.slots],
                    layout.template.translate(_AS_PRINTED).strip(),
                ]
                for layout in sorted(self.layouts, key=lambda layout: -layout.text_probability)
            ],
        }

    def _index(self, length: int) -> "_Index":
        if length not in self._indexes:
            self._indexes[length] = _Index([layout for layout in self.layouts if len(layout.slots) == length], length)
        return self._indexes[length]


def choose_regions(codes: Iterable[str]) -> list[Region]:
    """The regions that codes of countries, states and groups name; all of them if there is no code."""
    regions = all_regions().values()
    wanted = set(split_codes(codes))
    if not wanted:
        return list(regions)
    known = {code for region in regions for code in _codes(region)}
    if unknown := wanted - known:
        raise OptionError(_unknown_region(min(unknown), known))
    return [region for region in regions if not wanted.isdisjoint(_codes(region))]


def split_codes(typed: Iterable[str]) -> list[str]:
    """Single codes in our spelling, from entries such as "BR, uk"."""
    words = (typed if isinstance(typed, str) else " ".join(typed)).lower().replace(",", " ").replace("_", "-").split()
    return list(dict.fromkeys(_ALIASES.get(word, word) for word in words))


def _codes(region: Region) -> tuple[str, ...]:
    return region.code, region.code.partition("-")[0], *region.groups


def _unknown_region(code: str, known: set[str]) -> str:
    from difflib import get_close_matches

    names = {region.name.lower(): f"{region.code} ({region.name})" for region in all_regions().values()}
    meanings = {known_code: known_code for known_code in known} | names
    if near := get_close_matches(code, meanings, cutoff=0.7):
        return f"unknown region {code!r}: did you mean {' or '.join(meanings[word] for word in near)}?"
    broad = sorted(known - {region.code for region in all_regions().values() if "-" in region.code})
    return f"unknown region {code!r}: use a state such as us-ca, or one of {', '.join(broad)}"


class _Index:
    """The layouts of one length, likeliest first. A set of them is an integer with one bit for each."""

    def __init__(self, layouts: list[Layout], length: int) -> None:
        ranked = sorted(((layout.text_probability, layout) for layout in layouts), key=lambda pair: -pair[0])
        self.layouts = [layout for _, layout in ranked]
        self._probabilities = [probability for probability, _ in ranked]
        self._totals: dict[int, float] = {}
        self._allowing = [self._layouts_by_character(place) for place in range(length)] if layouts else []

    def fitting(self, text: str) -> int:
        fitting = (1 << len(self.layouts)) - 1
        for allowing, character in zip(self._allowing, text, strict=False):
            fitting &= allowing.get(character, 0)
        return fitting

    def total_probability(self, fitting: int) -> float:
        if fitting not in self._totals:
            self._totals[fitting] = sum((self._probabilities[bit] for bit in _set_bits(fitting)), 0.0)
        return self._totals[fitting]

    def _layouts_by_character(self, place: int) -> dict[str, int]:
        by_slot: dict[str, int] = defaultdict(int)
        for bit, layout in enumerate(self.layouts):
            by_slot[layout.slots[place]] |= 1 << bit
        by_character: dict[str, int] = defaultdict(int)
        for slot, layouts in by_slot.items():
            for character in slot:
                by_character[character] |= layouts
        return by_character


def _set_bits(number: int) -> Iterator[int]:
    while number:
        lowest = number & -number
        yield lowest.bit_length() - 1
        number ^= lowest
