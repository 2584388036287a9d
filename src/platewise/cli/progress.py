"""A progress bar for long runs."""

import sys
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def progress(items: Iterable[T], total: int | None, unit: str) -> Iterable[T]:
    """Show a bar on stderr after the first second, if stderr is a terminal."""
    if not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    return tqdm(items, total=total, unit=unit, delay=1, leave=False, dynamic_ncols=True)
