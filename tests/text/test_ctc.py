from collections import Counter
from itertools import groupby, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from platewise.text.alphabet import Alphabet
from platewise.text.ctc import decode

ALPHABET = Alphabet(["A", "B", "ঢাকা"])


def certain(*rows):
    return np.eye(4, dtype=np.float32)[list(rows)]


def test_repeats_collapse_unless_a_blank_parts_them():
    [best] = decode(certain([3, 3, 0, 0, 0], [1, 1, 0, 1, 2]), ALPHABET)
    assert best == (("ঢাকা", "AAB"), 1)


def test_an_empty_row_is_left_out():
    assert decode(certain([0, 0], [1, 2]), ALPHABET)[0].rows == ("AB",)


@given(st.integers(0, 10**6))
def test_probabilities_are_sums_over_all_alignments(seed):
    row = np.random.default_rng(seed).dirichlet([2, 2, 2], 3).astype(np.float32)
    expected = Counter()
    for path in product(range(3), repeat=3):
        expected[ALPHABET.decode(label for label, _ in groupby(path) if label)] += row[range(3), path].prod()
    best = decode(row[None], ALPHABET)[0]
    assert best.probability == pytest.approx(expected[best.text], abs=2e-3)
    assert best.probability == pytest.approx(max(expected.values()), abs=2e-3)


def test_a_place_name_is_one_class():
    assert ALPHABET.encode("AঢাকাB") == [1, 3, 2]
