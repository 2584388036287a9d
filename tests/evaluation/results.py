"""Results made up for tests."""

from platewise.evaluation.running import Outcome
from platewise.imaging.geometry import box_to_quad
from platewise.results import Plate
from tests.datasets.examples import sample


def result(text="", confidence=0.95, box=(0, 0, 80, 20), score=0.9):
    """By default, exactly on the first plate of `sample`."""
    return Plate(tuple(box), tuple(map(tuple, box_to_quad(box).tolist())), score, text, confidence)


def reads(*pairs, **fields):
    """An outcome for each pair of a labelled text and the result on it."""
    return [
        Outcome(sample(index, truth, **fields), [plate] if plate else []) for index, (truth, plate) in enumerate(pairs)
    ]
