"""The notation of the files in `regions/`, which docs/formats.md describes."""

import re
import string
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

PLACE = "#"
"""Stands for one character in a template."""
ROW_BREAK, EMBLEM, DIVIDER = "/", "*", "|"
SEPARATORS = " -.·" + ROW_BREAK + EMBLEM + DIVIDER

_GROWTH = 3  # of a count that varies, each is this much commoner than the one before
_ITEM = re.compile(r"(\[.*?\]|\(.*?\)|.)(?:\{(\d)(?:,(\d))?\})?")
_RANGE = re.compile(r"(.)-(.)")
_COMMON_SETS = {"L": "[A-Z]", "D": "[0-9]", "N": "[1-9]"}


class Series(NamedTuple):
    """One line of a region: a way to number plates."""

    weight: float
    pattern: str
    shape: str


class Region(NamedTuple):
    code: str
    name: str
    vehicles_millions: float
    groups: tuple[str, ...]
    sets: dict[str, str]
    series: list[Series]


class Variant(NamedTuple):
    """Texts of one length, all equally likely."""

    share: float
    slots: tuple[str, ...]
    """The characters allowed in each place."""
    template: str
    """A PLACE for each slot, and the separators between them."""


@cache
def all_regions() -> dict[str, Region]:
    files = sorted(Path(__file__).with_name("regions").glob("*.txt"))
    return {region.code: region for file in files for region in _parse(file.read_text("utf-8"), file.stem)}


def variants(pattern: str, sets: dict[str, str]) -> list[tuple[float, tuple[str, ...], str]]:
    """Every fixed-length form of a pattern, as the fields of `Variant`; the shares add up to 1."""
    found: list[tuple[float, tuple[str, ...], str]] = [(1.0, (), "")]
    for item, least, most in _ITEM.findall(pattern):
        if item == "A":
            options = _options(f"[0-9{_characters(sets['L'])}]", least, most)
        else:
            options = _options(sets.get(item, item), least, most)
        found = [
            (share * part, slots + more, template + rest)
            for share, slots, template in found
            for part, more, rest in options
        ]
    return found


def _parse(text: str, continent: str) -> Iterator[Region]:
    for block in re.split(r"\n(?=\S)", text.strip()):
        header, *lines = block.split("\n    ")
        code, name, vehicles, usual_shape, *groups = header.split(" | ")
        region = Region(code, name, float(vehicles), (continent, *groups), dict(_COMMON_SETS), [])
        for line in lines:
            first, _, rest = line.partition(" ")
            if rest.startswith("= "):
                region.sets[first] = rest[2:]
            elif first != "#":
                pattern, _, shape = rest.partition(" @")
                region.series.append(Series(float(first), pattern, shape or usual_shape))
        yield region


@cache
def _options(item: str, least: str, most: str) -> list[Variant]:
    if item in SEPARATORS:
        return [Variant(1.0, (), item)]
    if item.startswith("("):
        return _words(item[1:-1].split("|"))
    counts = range(int(least or 1), int(most or least or 1) + 1)
    total = sum(_GROWTH**count for count in counts)
    return [Variant(_GROWTH**count / total, (_characters(item),) * count, PLACE * count) for count in counts]


def _words(words: list[str]) -> list[Variant]:
    """Words that differ only in their last character share a variant."""
    found = []
    for stem, alike in groupby(sorted(words), key=lambda word: word[:-1]):
        endings = "".join(word[-1] for word in alike)
        found.append(Variant(len(endings) / len(words), (*stem, endings), PLACE * (len(stem) + 1)))
    return found


@cache
def _characters(item: str) -> str:
    if item.startswith("[^"):
        return "".join(letter for letter in string.ascii_uppercase if letter not in item)
    return _RANGE.sub(lambda ends: "".join(map(chr, range(ord(ends[1]), ord(ends[2]) + 1))), item.strip("[]"))
