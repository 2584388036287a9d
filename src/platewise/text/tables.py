"""Tables of text, as spreadsheets and people save them."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from platewise.errors import DataError

Columns = Mapping[str, Collection[str]]
"""Each column's name, and the other headings that people give it."""

PLATE_HEADINGS = (
    *(f"{kind} plate {part}" for kind in ("", "licence", "license", "number") for part in ("", "text", "number", "no")),
    *(f"{kind} {part}" for kind in ("registration", "reg", "vehicle registration") for part in ("", "number", "no")),
    *("text", "plates", "vehicle registration plate", "vehicle number", "vrm", "kennzeichen", "placa", "matricula"),
)
"""What people call a column of registrations."""
SEPARATORS = "\t;,|"  # on a tie the earlier wins: a comma is the likeliest to be part of a cell
_LOOK_AHEAD_ROWS = 50
_MAX_BYTES = 256 << 20
_GUARDED_CELL = re.compile(r"=\"(.*)\"|'(.*)", re.DOTALL)  # how spreadsheets are told that a cell is text
_SCIENTIFIC = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)


class Row(NamedTuple):
    line: int
    cells: dict[str, str]
    """Every column that was asked for, stripped; empty where the table has nothing."""
    surplus: tuple[str, ...] = ()
    """Filled cells beyond the last heading."""


def read_table(path: str | Path, columns: Columns, *, required: Sequence[str], bare: Sequence[str] = ()) -> list[Row]:
    """`parse_table` for a file."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise DataError(f"{path}: {error.strerror}") from None
    return parse_table(data, str(path), columns, required=required, bare=bare)


def parse_table(
    data: bytes, name: str, columns: Columns, *, required: Sequence[str], bare: Sequence[str] = ()
) -> list[Row]:
    """The rows below the header, which is the first row that names all `required` columns.

    A table without a header has the columns `bare`, in that order; it is refused if there are none.
    Empty rows, rows that start with `#` and repeats of the header are left out.
    """
    if len(data) > _MAX_BYTES:
        raise DataError(f"{name}: larger than {_MAX_BYTES >> 20} MB, the limit for a table")
    text = decode_text(data, name)
    known = {heading_key(heading): column for column, others in columns.items() for heading in (column, *others)}
    layouts = [_layout(text, separator, known, required) for separator in SEPARATORS]
    layout = max(layouts, key=lambda layout: layout.fit)
    if not layout.header_line and not bare:
        raise DataError(f"{name}: no header row names the columns {', '.join(required)}")
    order = layout.order if layout.header_line else list(bare)
    if twice := next((column for column in order if column and order.count(column) > 1), None):
        raise DataError(f"{name}:{layout.header_line}: two columns could be the {twice}; rename or remove one")

    rows = []
    for line, cells in _records(text, layout.separator, name):
        if line <= layout.header_line or cells == layout.headings or next(filter(None, cells)).startswith("#"):
            continue
        values = cells if layout.header_line else cells[layout.indent :]
        named = {column: _unguarded(cell) for column, cell in zip(order, values, strict=False) if column}
        rows.append(Row(line, dict.fromkeys(columns, "") | named, tuple(filter(None, values[len(order) :]))))
    return rows


def decode_text(data: bytes, name: str) -> str:
    try:
        if 0 not in data:  # UTF-16 can pass for UTF-8 full of zeros
            return data.decode("utf-8-sig")
        line = data.count(b"\n", 0, data.index(0)) + 1
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
    raise DataError(f"{name}:{line}: not UTF-8 text; save it as UTF-8 (in a spreadsheet, 'CSV UTF-8')")


def heading_key(heading: str) -> str:
    """The same for `File Name`, `file_name` and `FILENAME:`."""
    return re.sub(r"[\W_]+", "", heading.casefold())


def became_a_number(cell: str) -> bool:
    """Whether a spreadsheet has turned a text such as 12E34 into a number, 1.2E+35, which cannot be undone."""
    return bool(_SCIENTIFIC.fullmatch(cell))


class _Layout(NamedTuple):
    separator: str
    fit: tuple[int, int]
    """The headings recognised, and the rows that the separator splits."""
    header_line: int = 0
    headings: Sequence[str] = ()
    order: Sequence[str | None] = ()
    indent: int = 0
    """Empty columns at the left."""


def _layout(text: str, separator: str, known: Mapping[str, str], required: Sequence[str]) -> _Layout:
    """What the start of the table looks like if `separator` is the right one."""
    start: list[tuple[int, list[str]]] = []
    # A wrong separator leaves quotes in odd places; under the right one, the full read reports them.
    with suppress(DataError):
        start.extend(islice(_records(text, separator, ""), _LOOK_AHEAD_ROWS))
    split_rows = sum(len(cells) > 1 for _, cells in start)
    for line, cells in start:
        order = [known.get(heading_key(cell)) for cell in cells]
        # `image;text` must not pass for a heading `imagetext`, nor `plate,,` for `plate`.
        if set(required) <= set(order) and not (len(cells) == 1 and set(cells[0]) & set(SEPARATORS)):
            return _Layout(separator, (sum(map(bool, order)), split_rows), line, cells, order)
    indent = min((cells.index(next(filter(None, cells))) for _, cells in start), default=0)
    return _Layout(separator, (0, split_rows), indent=indent)


def _records(text: str, separator: str, name: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, each with its first line."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for record in reader:
            cells = [cell.strip() for cell in record]
            if any(cells) and not (line == 1 and cells[0].lower().startswith("sep=")):  # Excel's hint
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise DataError(f"{name}:{line}: cannot split this row; check its quotation marks ({error})") from None


def _unguarded(cell: str) -> str:
    guarded = _GUARDED_CELL.fullmatch(cell)
    return (guarded[1] or guarded[2] or "") if guarded else cell
