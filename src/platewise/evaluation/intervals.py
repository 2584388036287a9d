"""95% intervals that allow for pictures of one plate going right or wrong together."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]

_Z = 1.959964
_RESAMPLES = 200


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def ratio(parts: Numbers, wholes: Numbers, *, counted: bool = True) -> Estimate | None:
    """The sum of the parts over the sum of the wholes, given one of each per cluster. None if there are no wholes.

    Parts that are measured rather than `counted` may vary less than trials that succeed or fail.
    """
    total = float(wholes.sum())
    if not total:
        return None
    return _wilson(*_spread(parts, wholes), total if counted else math.inf)


def mean(parts: Numbers, wholes: Numbers, least: float, most: float) -> Estimate | None:
    """Like `ratio`, for a figure that is not a share but lies between `least` and `most`. Its interval is normal."""
    if not wholes.any():
        return None
    value, variance, _ = _spread(parts, wholes)
    reach = _Z * math.sqrt(variance)
    return Estimate(value, min(max(value - reach, least), value), max(min(value + reach, most), value))


def bootstrap(measure: Callable[[Numbers], float], wholes: Numbers) -> Estimate:
    """For a share that is not a ratio of sums. `measure` computes it from a weight for each cluster."""
    size, rng = len(wholes), np.random.default_rng(0)
    draws = (np.bincount(rng.integers(size, size=size), minlength=size) for _ in range(_RESAMPLES))
    variance = float(np.var([measure(weights.astype(np.float64)) for weights in draws]))
    return _wilson(measure(np.ones(size)), variance, int(np.count_nonzero(wholes)), float(wholes.sum()))


def _spread(parts: Numbers, wholes: Numbers) -> tuple[float, float, int]:
    """The ratio of the sums, its variance, and the number of clusters."""
    total, clusters = float(wholes.sum()), int(np.count_nonzero(wholes))
    value = float(parts.sum()) / total
    return value, float(((parts - value * wholes) ** 2).sum()) / total**2 * clusters / max(clusters - 1, 1), clusters


def _wilson(value: float, variance: float, clusters: int, most_trials: float) -> Estimate:
    """Wilson's interval, for as many independent trials as would have this variance."""
    share = min(value, 1.0)  # an error rate can pass 1
    # Where all went alike, the variance says nothing, and each cluster counts once.
    trials = min(share * (1 - share) / variance, most_trials) if variance > 1e-18 and 0 < share < 1 else clusters
    pull = _Z**2 / trials
    middle = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return Estimate(value, min(max(middle - reach, 0.0), value), max(min(middle + reach, 1.0), value))
