"""The notation of the files in `regions/`, which docs/formats.md describes."""

import re
import string
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from platewise.errors import OptionError
from platewise.text.spelling import normalise

PLACE = "#"
"""Stands for one character in a template."""
ROW_BREAK, EMBLEM, DIVIDER = "/", "*", "|"
SEPARATORS = " -.·" + ROW_BREAK + EMBLEM + DIVIDER
SHAPES = ("wide", "mid", "us", "square", "china", "bangla")

_GROWTH = 3  # of a count that varies, each is this much commoner than the one before
_ITEM = re.compile(r"(\[.*?\]|\(.*?\)|.)(?:\{(\d)(?:,(\d))?\})?")
_RANGE = re.compile(r"(.)-(.)")
_MOST_CHARACTERS, _MOST_ROWS, _MOST_CHOICES = 20, 3, 4  # in a user's pattern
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


Variant = tuple[float, tuple[str, ...], str]
"""Equally likely texts of one length: their share, the characters allowed in each place, and their template."""


@cache
def all_regions() -> dict[str, Region]:
    files = sorted(Path(__file__).with_name("regions").glob("*.txt"))
    return {region.code: region for file in files for region in _parse(file.read_text("utf-8"), file.stem)}


def variants(pattern: str, sets: dict[str, str]) -> list[Variant]:
    """Every fixed-length form of a pattern; the shares add up to 1."""
    found: list[Variant] = [(1.0, (), "")]
    # What all variants share is gathered first: loading the world's formats is part of a cold start.
    common_slots: tuple[str, ...] = ()
    common_template = ""
    for item, least, most in _ITEM.findall(pattern):
        options = _options(f"[0-9{_characters(sets['L'])}]" if item == "A" else sets.get(item, item), least, most)
        if len(options) == 1:
            common_slots += options[0][1]
            common_template += options[0][2]
            continue
        found = [
            (share * part, slots + common_slots + more, template + common_template + rest)
            for share, slots, template in found
            for part, more, rest in options
        ]
        common_slots, common_template = (), ""
    return [(share, slots + common_slots, template + common_template) for share, slots, template in found]


def parse_pattern(typed: str) -> tuple[str, list[Variant]]:
    """The shape and the variants of a user's pattern, which may end in a shape such as " @us"."""

    def refusal(cause: str) -> OptionError:
        return OptionError(f"the format {typed!r} {cause}")

    pattern, _, shape = (part.strip() for part in typed.partition("@"))
    if shape and shape not in SHAPES:
        raise refusal(f"has an unknown shape: use {', '.join(SHAPES)}")
    items = _ITEM.findall(pattern)
    if sum(bool(most) or item.startswith("(") for item, _, most in items) > _MOST_CHOICES:
        raise refusal(f"has more than {_MOST_CHOICES} lists of words and counts that vary")
    for item, least, most in items:
        if item in ("[", "(", "[]") or (item.startswith("(") and not all(item[1:-1].split("|"))):
            raise refusal("has brackets that are empty or not closed")
        if most and most < least:
            raise refusal(f"counts down from {least} to {most}")
    forms = variants(pattern, _COMMON_SETS)
    for _, slots, template in forms:
        if not 0 < len(slots) <= _MOST_CHARACTERS or not all(slots):
            raise refusal(f"must give from 1 to {_MOST_CHARACTERS} characters")
        if template.count(ROW_BREAK) >= _MOST_ROWS:
            raise refusal(f"has more than {_MOST_ROWS} rows")
    for character in sorted({character for _, slots, _ in forms for slot in slots for character in slot}):
        if normalise(character) != character:
            raise refusal(f"has {character!r}, which is no capital letter, digit or separator")
    longest = max(len(slots) for _, slots, _ in forms)
    return shape or ("square" if ROW_BREAK in pattern else "wide" if longest > 6 else "mid"), forms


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
        return [(1.0, (), item)]
    if item.startswith("("):
        return _words(item[1:-1].split("|"))
    counts = range(int(least or 1), int(most or least or 1) + 1)
    total = sum(_GROWTH**count for count in counts)
    return [(_GROWTH**count / total, (_characters(item),) * count, PLACE * count) for count in counts]


def _words(words: list[str]) -> list[Variant]:
    """Words that differ only in their last character share a variant."""
    found = []
    for stem, alike in groupby(sorted(words), key=lambda word: word[:-1]):
        endings = "".join(word[-1] for word in alike)
        found.append((len(endings) / len(words), (*stem, endings), PLACE * (len(stem) + 1)))
    return found


@cache
def _characters(item: str) -> str:
    if item.startswith("[^"):
        return "".join(letter for letter in string.ascii_uppercase if letter not in item)
    return _RANGE.sub(lambda ends: "".join(map(chr, range(ord(ends[1]), ord(ends[2]) + 1))), item.strip("[]"))
