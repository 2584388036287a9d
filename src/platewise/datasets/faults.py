"""What is wrong with a data set, and where."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple


class Fault(NamedTuple):
    file: str
    line: int
    """0 where the fault is not on one line."""
    problem: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.problem}" if self.line else f"{self.file}: {self.problem}"


class LabelError(Exception):
    """One label cannot be used. It becomes a `Fault`, and the rest of the data set is still read."""

    def __init__(self, problem: str, line: int = 0) -> None:
        super().__init__(problem)
        self.line = line


@contextmanager
def on_line(line: int) -> Iterator[None]:
    """Say where in its file a label error arose."""
    try:
        yield
    except LabelError as error:
        raise LabelError(str(error), line) from None


def quoted(value: object) -> str:
    """A user's value for a message: short, and without control characters."""
    text = repr(value)
    return text if len(text) <= 80 else f"{text[:77]}..."
