"""Printing CSV that survives a spreadsheet."""

import csv
import io
import sys
from collections.abc import Iterable, Mapping
from typing import Any

from platewise.text.cells import as_cell

VEHICLE_COLUMNS = ("vehicle_kind", "vehicle_score", "vehicle_x0", "vehicle_y0", "vehicle_x1", "vehicle_y1")


def vehicle_cells(fields: Mapping[str, Any]) -> dict[str, Any]:
    """The vehicle of a plate's or an event's JSON, by column."""
    if not (vehicle := fields.get("vehicle")):
        return {}
    return dict(zip(VEHICLE_COLUMNS, (vehicle["kind"], vehicle["score"], *vehicle["box"]), strict=True))


def csv_header(columns: Iterable[str]) -> str:
    # Without the byte order mark, Excel garbles all but Latin letters; a program in a pipe is better off without.
    starts_file = sys.stdout.seekable() and not sys.stdout.isatty() and sys.stdout.tell() == 0
    return "\ufeff" * starts_file + csv_line(columns)


def csv_line(cells: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(as_cell(cell) if isinstance(cell, str) else cell for cell in cells)
    return line.getvalue().removesuffix("\r\n")
