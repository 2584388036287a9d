"""A `.txt` file beside each crop, holding its text, a row to a line."""

from collections.abc import Iterator

from platewise.datasets.faults import LabelError
from platewise.datasets.formats.files import Files
from platewise.datasets.formats.values import registration
from platewise.datasets.sample import Sample

_MAX_ROWS = 3
_MAX_WORDS = 4  # on one row; a line of coordinates has more


def recognises(files: Files) -> bool:
    if 2 * len(files.sidecars) < len(files.pictures) and files.label_files(".csv", ".tsv"):
        return False  # a stray note must not hide the table
    return files.sidecars_mostly(lambda text: _could_be_rows(text.splitlines()))


def read(files: Files) -> Iterator[Sample]:
    for picture, name in files.sidecars.items():
        with files.attempt(name):
            rows = [text for _, text in files.lines(name)]
            if len(rows) > _MAX_ROWS:
                raise LabelError(f"expected one plate's text, but there are {len(rows)} lines")
            text = registration("".join(rows))
            yield Sample(files.store, picture, labelled=False, unplaced_texts=(text,) if text else (), label_file=name)


def _could_be_rows(lines: list[str]) -> bool:
    rows = [line.replace(",", " ").split() for line in lines if line.strip()]
    numbers_only = any(len(row) >= _MAX_WORDS and not any(map(str.isalpha, "".join(row))) for row in rows)
    return len(rows) <= _MAX_ROWS and not numbers_only
