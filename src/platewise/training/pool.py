"""Drawing training examples so that one large source does not drown the others."""

from collections import Counter
from collections.abc import Sequence
from typing import Generic, TypeVar

import numpy as np

T = TypeVar("T")

DAMPING = 0.3  # a source 100 times as large as another is drawn 25 times as often


class Pool(Generic[T]):
    def __init__(self, items: Sequence[T], sources: Sequence[str], weights: Sequence[float] | float = 1.0) -> None:
        sizes = Counter(sources)
        self.items = items
        self._ends = np.cumsum(np.multiply([sizes[source] ** -DAMPING for source in sources], weights))

    def __len__(self) -> int:
        return len(self.items)

    def pick(self, rng: np.random.Generator) -> T:
        return self.items[int(np.searchsorted(self._ends, rng.random() * self._ends[-1]))]
