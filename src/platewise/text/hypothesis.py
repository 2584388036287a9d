"""A text that a reader thinks possible."""

from typing import NamedTuple


class Hypothesis(NamedTuple):
    rows: tuple[str, ...]
    probability: float
    char_probabilities: tuple[float, ...]
    """One for each character of `text`."""

    @property
    def text(self) -> str:
        return "".join(self.rows)
