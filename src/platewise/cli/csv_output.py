"""Printing CSV that survives a spreadsheet."""

import csv
import io
import sys
from collections.abc import Iterable

from platewise.text.cells import as_cell


def csv_header(columns: Iterable[str]) -> str:
    # Without the byte order mark, Excel garbles all but Latin letters; a program in a pipe is better off without.
    starts_file = sys.stdout.seekable() and not sys.stdout.isatty() and sys.stdout.tell() == 0
    return "\ufeff" * starts_file + csv_line(columns)


def csv_line(cells: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(as_cell(cell) if isinstance(cell, str) else cell for cell in cells)
    return line.getvalue().removesuffix("\r\n")
