"""Differential privacy for a whole site's data, with fixed or adaptive clipping.

Flower's wrappers have the server add the noise, and show it whether each site was clipped. Here the sites add it.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from flwr.serverapp import RdpAccountant
from flwr.supercore.privacy_accounting import GaussianPrivacyEvent, NeighboringRelation, PrivacyConfig, SamplingMethod
from numpy.typing import NDArray

from platewise.errors import OptionError
from platewise.federated.randomness import gaussian_noise
from platewise.federated.weights import Vector

# Of the quantile estimate by Andrew et al. (2021), which follows the median of the updates' norms.
QUANTILE, CLIP_RATE = 0.5, 0.2
QUANTILE_SHARE = 0.1
"""Of an update's squared sensitivity, spent on saying whether it was clipped."""
NOISE_RANGE = (1e-6, 1e4)
_BISECTIONS = 24


@dataclass(frozen=True)
class Privacy:
    noise: float
    """The deviation of the noise on the sum of the updates, as a multiple of what one site can add to it."""
    clip: float = 1.0
    """The largest norm of an update; with `adaptive`, in the first round."""
    adaptive: bool = False
    delta: float = 1e-5

    def __post_init__(self) -> None:
        if not (NOISE_RANGE[0] <= self.noise <= NOISE_RANGE[1] and self.clip > 0 and 0 < self.delta < 1):
            least, most = NOISE_RANGE
            raise OptionError(
                f"--noise must be from {least:g} to {most:g}, --clip above 0, and --delta between 0 and 1"
            )

    def protect(self, update: Vector, learnt: NDArray[np.bool_], clip: float, sharers: int) -> Vector:
        """A site's message: a vector of norm 1 at most, with its share of the noise of a sum of `sharers` or more."""
        norm = float(np.linalg.norm(update))
        vote = math.sqrt(self._vote_share) * (1 if norm <= clip else -1)
        message = np.append(update * (math.sqrt(1 - self._vote_share) / max(norm, clip)), vote)
        noisy = np.append(learnt, self.adaptive)
        message[noisy] += gaussian_noise(int(noisy.sum())) * (self.noise / math.sqrt(sharers))
        return message / self._scale

    def read(self, mean: Vector, clip: float) -> tuple[Vector, float]:
        """From the mean of the sites' messages: the update, and the next round's clipping norm."""
        mean = mean * self._scale
        update = mean[:-1] * (clip / math.sqrt(1 - self._vote_share))
        if not self.adaptive:
            return update, clip
        unclipped = np.clip((mean[-1] / math.sqrt(self._vote_share) + 1) / 2, 0, 1)
        return update, clip * math.exp(-CLIP_RATE * (unclipped - QUANTILE))

    @property
    def _vote_share(self) -> float:
        return QUANTILE_SHARE if self.adaptive else 0.0

    @property
    def _scale(self) -> float:
        """Keeps loud noise within the range of secure aggregation."""
        return max(1.0, self.noise)


def epsilon(releases: Mapping[float, int], delta: float) -> float:
    """After so many sums at each level of noise. Every site is in every round, so sampling amplifies nothing."""
    relation, sampling = NeighboringRelation.ADD_OR_REMOVE_ONE, SamplingMethod.NO_AMPLIFICATION
    accountant = RdpAccountant(PrivacyConfig(delta, 1, relation, sampling))
    for noise, count in releases.items():
        if count:
            accountant.compose(GaussianPrivacyEvent(noise, 1, 1), count)
    return accountant.get_epsilon(delta)


def noise_for(most_epsilon: float, delta: float, rounds: int) -> float:
    """The least noise that keeps a run within this epsilon."""
    low, high = NOISE_RANGE
    if epsilon({high: rounds}, delta) > most_epsilon:
        raise OptionError(f"--epsilon {most_epsilon:g} is too small to reach in {rounds} rounds")
    for _ in range(_BISECTIONS):
        middle = math.sqrt(low * high)
        low, high = (middle, high) if epsilon({middle: rounds}, delta) > most_epsilon else (low, middle)
    return high
