import numpy as np
import pytest

from platewise.text.alphabet import Alphabet
from platewise.text.steps import decode

ALPHABET = Alphabet("ABO0")
CLASSES = ".ABO0"  # the dot ends a text
STEPS = 5


def read(*directions, upper=()):
    """Each direction is a list of steps: a sure character, or some with their probabilities."""
    probabilities = np.zeros((len(directions), STEPS, len(CLASSES)), np.float32)
    for direction, steps in zip(probabilities, directions, strict=True):
        for step, chances in zip(direction, steps, strict=False):
            for char, chance in ({chances: 1} if isinstance(chances, str) else chances).items():
                step[CLASSES.index(char)] = chance
    in_upper = np.zeros(probabilities.shape[:2], np.float32)
    for place in upper:
        in_upper[place] = 0.9
    return {"/".join(rows): pytest.approx(score) for rows, score in decode(probabilities, in_upper, ALPHABET)}


def test_repeats_are_kept_and_what_follows_the_end_is_not():
    assert read("AAB.O") == {"AAB": 1}
    assert read(".AB") == {"": 1}


def test_a_doubtful_character_gives_a_second_text():
    found = read(["A", {"O": 0.6, "0": 0.3, ".": 0.1}, {".": 0.8, "B": 0.2}])
    assert list(found.items()) == [("AO", 0.48), ("A0", 0.24)]


def test_the_direction_with_the_higher_score_wins():
    found = read(["A", {"O": 0.5, "0": 0.25, ".": 0.25}, "."], [{"B": 0.8, ".": 0.2}, "A", "."])
    assert list(found) == ["AB", "AO", "A0"]


def test_directions_that_agree_are_sure_and_those_that_differ_are_not():
    assert read("AB.", "BA.") == {"AB": 1}
    assert read("AB.", "OA.") == {"AB": 0.5, "AO": 0.5}


def test_rows_come_out_alike_from_either_direction():
    assert read("AB0.", "AAAAA", upper=[(0, 0), (0, 1)]) == {"AB/0": 1}
    assert read("AAAAA", "0BA.", upper=[(1, 1), (1, 2)]) == {"AB/0": 1}


def test_a_text_that_never_ends_is_none():
    assert read("ABABA") == {}
