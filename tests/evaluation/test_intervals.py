import numpy as np
import pytest

from platewise.evaluation.intervals import bootstrap, ratio
from platewise.evaluation.report import Report
from tests.evaluation.results import reads, result


@pytest.mark.parametrize(
    ("right", "total", "low", "high"), [(81, 263, 0.2553, 0.3662), (0, 20, 0, 0.1611), (20, 20, 0.8389, 1)]
)
def test_independent_trials_get_wilsons_interval(right, total, low, high):
    parts, wholes = (np.arange(total) < right).astype(float), np.ones(total)
    assert ratio(parts, wholes)[1:] == pytest.approx((low, high), abs=3e-4)
    assert bootstrap(lambda weights: weights @ parts / total, wholes)[1:] == pytest.approx((low, high), abs=0.01)


def test_more_frames_of_the_same_vehicles_do_not_narrow_it():
    pairs = [(f"AB{index}", result(f"AB{index}" if index % 5 else "X")) for index in range(40)]
    once, thirty_times = (Report.of(reads(*pairs * frames)).overall.metrics["accuracy"] for frames in (1, 30))
    assert thirty_times == pytest.approx(once)


def test_it_covers_the_truth_about_95_times_in_100():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(1000):
        frames = rng.integers(1, 30, 60)
        estimate = ratio(rng.binomial(frames, rng.beta(0.9, 0.1, 60)).astype(float), frames.astype(float))
        covered += estimate.low <= 0.9 <= estimate.high
    assert 900 < covered < 980


def test_nothing_to_count_and_more_edits_than_characters():
    assert ratio(np.zeros(3), np.zeros(3)) is None
    value, low, high = ratio(np.array([9.0, 5.0]), np.array([3.0, 3.0]))
    assert 0 < low <= value <= high
