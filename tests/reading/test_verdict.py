"""The pipeline's judgement, with models that say what the test tells them to."""

import numpy as np
import pytest

from platewise import Pipeline
from platewise.reading.protocols import Detection, Reading
from platewise.text.hypothesis import Hypothesis

BLANK = np.zeros((300, 400, 3), np.uint8)


class FixedDetector:
    def __init__(self, score):
        self.score = score

    def detect(self, picture, threshold):
        return [Detection(np.float32([100, 100, 220, 130]), self.score)]


class ScriptedReader:
    """Gives its looks in turn, and then repeats the last."""

    def __init__(self, *looks):
        self.looks, self.count = looks, 0

    def read(self, plates):
        readings = []
        for _ in plates:
            look = self.looks[min(self.count, len(self.looks) - 1)]
            readings.append(Reading([Hypothesis((text,), probability) for text, probability in look.items()]))
            self.count += 1
        return readings


def read(score, *looks):
    return Pipeline(FixedDetector(score), ScriptedReader(*looks)).read(BLANK)


@pytest.mark.parametrize(
    ("score", "look", "texts"),
    [
        (0.45, {"AB234CD": 0.99}, ["AB234CD"]),
        (0.45, {"AB234CD": 0.4}, []),
        (0.7, {"AB234CD": 0.4}, ["AB234CD"]),
        (0.7, {"STOP": 0.99}, []),
        (0.9, {"STOP": 0.99}, ["STOP"]),
        (0.9, {"AB234CD": 0.01}, [""]),
        (0.9, {"": 0.99}, [""]),
        (0.5, {"": 0.99}, []),
    ],
)
def test_both_models_have_a_say(score, look, texts):
    assert [plate.text for plate in read(score, look)] == texts


def test_foreign_signs_leave_no_confidence():
    [plate] = read(0.9, {"123?4567": 0.9, "1234567": 0.1})
    assert (plate.text, plate.confidence, plate.char_confidences[3]) == ("123?4567", 0, 0)
    assert all(candidate.confidence == 0 for candidate in plate.candidates)


def test_a_sure_plate_gets_one_look():
    reader = ScriptedReader({"AB234CD": 0.99})
    Pipeline(FixedDetector(0.9), reader).read(BLANK)
    assert reader.count == 1


def test_later_looks_outvote_an_unsure_first():
    [plate] = read(0.9, {"AB234CB": 0.6, "AB234CD": 0.4}, {"AB234CD": 0.9, "AB234CB": 0.1})
    assert plate.text == "AB234CD"
    assert [candidate.text for candidate in plate.candidates] == ["AB234CB"]


@pytest.mark.parametrize("other", ["AB284CD", "AB24CD"])
def test_doubt_falls_on_the_disputed_character(other):
    [plate] = read(0.9, {"AB234CD": 0.8, other: 0.2})
    assert [confidence < 0.99 for confidence in plate.char_confidences] == [place == 3 for place in range(7)]


def test_doubt_between_o_and_zero_shows_in_the_character_alone():
    [plate] = read(0.9, {"AB234O": 0.5, "AB2340": 0.5})
    assert plate.confidence == pytest.approx(1)
    assert plate.char_confidences[-1] < 0.95
