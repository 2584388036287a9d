from collections import Counter

import numpy as np
import pytest

from platewise.datasets.synth.dice import Dice
from platewise.datasets.synth.texts import WORDS, TextSource
from platewise.errors import OptionError
from platewise.text.alphabet import BANGLA_DIGITS, BANGLA_LETTERS, BANGLA_WORDS, FOREIGN, HANZI, LATIN, UMLAUTS
from platewise.text.formats import Formats
from platewise.text.patterns import all_regions


def texts(count, regions=(), patterns=(), shapes=None):
    source, dice = TextSource(regions, patterns, shapes or {}), Dice(np.random.default_rng(0))
    return [source.draw(dice) for _ in range(count)]


@pytest.fixture(scope="module")
def world_texts():
    return texts(30_000)


def test_every_regions_texts_fit_its_formats():
    for code in all_regions():
        formats = Formats([code])
        for text in texts(30, [code]):
            assert formats.match("".join(text.rows)), (code, text)
            assert all(text.rows)


def test_the_world_has_every_token_and_rare_ones_often(world_texts):
    counts = Counter(token for text in world_texts for row in text.rows for token in WORDS.split(row))
    assert set(counts) == {*LATIN, *UMLAUTS, FOREIGN, *HANZI, *BANGLA_DIGITS, *BANGLA_LETTERS, *BANGLA_WORDS}
    assert min(counts[letter] for letter in "IOQ") > 0.7 * counts["A"]
    assert min(counts[char] for char in UMLAUTS + HANZI + BANGLA_LETTERS) > 12


def test_the_world_has_up_to_three_rows_and_free_forms(world_texts):
    assert {len(text.rows) for text in world_texts} == {1, 2, 3}
    formats = Formats()
    assert 0.05 < np.mean([formats.match("".join(text.rows)) is None for text in world_texts]) < 0.2


def test_named_regions_and_patterns_get_equal_shares():
    shapes = Counter(text.shape for text in texts(1500, ["cn,bd"], ["LL-DD @us"]))
    assert all(400 < shapes[shape] < 600 for shape in ("china", "bangla", "us"))


def test_shapes_can_be_stressed_or_left_out():
    shapes = Counter(text.shape for text in texts(1000, shapes={"bangla": 10, "china": 0}))
    assert shapes["bangla"] > 400
    assert shapes["china"] == 0


@pytest.mark.parametrize("shapes", [{"round": 1}, {"bangla": 0}])
def test_shapes_that_make_no_sense(shapes):
    with pytest.raises(OptionError):
        TextSource(["bd"], (), shapes)
