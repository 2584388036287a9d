"""Random choices, all of which follow from the caller's NumPy generator."""

import math
import random
from collections.abc import Mapping
from functools import cache
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from platewise.imaging.geometry import Size

T = TypeVar("T")
Colour = tuple[int, int, int]

_NOISE_STOCK = 1 << 19


class Dice(random.Random):
    """Python's generator gives single numbers ten times as fast as NumPy's, and a plate takes hundreds."""

    def __init__(self, rng: np.random.Generator) -> None:
        super().__init__(int(rng.integers(1 << 62)))
        self.arrays = rng

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def sometimes(self, probability: float, low: float, high: float) -> float:
        """A number from `low` to `high` with this probability, and otherwise 0."""
        return self.uniform(low, high) if self.chance(probability) else 0.0

    def weighted(self, weights: Mapping[T, float]) -> T:
        return self.choices(list(weights), list(weights.values()))[0]

    def any_colour(self) -> Colour:
        red, green, blue = self.randbytes(3)
        return red, green, blue

    def near(self, colour: Colour, spread: float = 22) -> Colour:
        red, green, blue = (min(255, max(0, int(value + self.uniform(-spread, spread)))) for value in colour)
        return red, green, blue

    def noise(self, *shape: int) -> NDArray[np.float32]:
        """Standard normal values, read-only. Cutting them from a stock is far quicker than drawing them."""
        count = math.prod(shape)
        if count > _NOISE_STOCK // 2:
            return self.arrays.standard_normal(shape, np.float32)
        start = self.randrange(_NOISE_STOCK - count)
        return _noise_stock()[start : start + count].reshape(shape)

    def smooth_noise(self, cells: Size, size: Size) -> NDArray[np.float32]:
        return np.asarray(cv2.resize(self.noise(cells[1], cells[0]), size), np.float32)


@cache
def _noise_stock() -> NDArray[np.float32]:
    stock = np.random.default_rng(0).standard_normal(_NOISE_STOCK, np.float32)
    stock.flags.writeable = False
    return stock
