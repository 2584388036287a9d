"""A text that a reader thinks possible."""

from typing import NamedTuple


class Hypothesis(NamedTuple):
    rows: tuple[str, ...]
    probability: float

    @property
    def text(self) -> str:
        return "".join(self.rows)
