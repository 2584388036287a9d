"""A progress bar for long runs."""

import sys
from collections.abc import Iterable
from typing import TextIO, TypeVar

T = TypeVar("T")

_ERASE_LINE = "\r\x1b[K"


def progress(items: Iterable[T], total: int | None, unit: str) -> Iterable[T]:
    """Show a bar on stderr after the first second, if stderr is a terminal."""
    if not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    return tqdm(items, total=total, unit=unit, delay=1, leave=False, dynamic_ncols=True)


def say(line: str, file: TextIO | None = None) -> None:
    """Print a line at once, above the progress bar if both share a terminal."""
    file = file or sys.stdout
    if file.isatty() and sys.stderr.isatty():
        print(_ERASE_LINE, end="", file=sys.stderr, flush=True)
    print(line, file=file, flush=True)
