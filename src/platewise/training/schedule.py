"""How long a run lasts, and how its learning rate moves."""

import math
from dataclasses import dataclass

WARM_UP_SHARE = 0.05
LONGEST_WARM_UP_STEPS = 200
FINAL_RATE = 0.005


@dataclass(frozen=True)
class Budget:
    """A run ends at the first of these limits that it reaches, counted over all its sittings."""

    minutes: float = math.inf
    epochs: float = math.inf
    steps: float = math.inf

    def spent(self, steps: int, epochs: float, seconds: float) -> float:
        """The position in the schedule, from 0 to 1."""
        shares = (steps / self.steps, epochs / self.epochs, seconds / 60 / self.minutes)
        return min(1.0, round(max(shares), 9))  # epochs are sums of fractions


def rate_factor(step: int, progress: float) -> float:
    """A short warm-up, then a straight line down to almost nothing."""
    warmth = max((step + 1) / LONGEST_WARM_UP_STEPS, progress / WARM_UP_SHARE)
    return min(1.0, warmth) * max(1 - progress, FINAL_RATE)
