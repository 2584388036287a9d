"""A CSV file with a row per plate: the picture, and a text, a box or both."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import dropwhile
from typing import Any

from platewise.datasets.faults import LabelError, on_line, quoted
from platewise.datasets.formats.classes import PlateClasses, plate_classes
from platewise.datasets.formats.files import Files, is_picture
from platewise.datasets.formats.official import split_named, split_of_label_file
from platewise.datasets.formats.values import from_xywh, numbers, plate_label, registration
from platewise.datasets.sample import Sample
from platewise.imaging.files import IMAGE_SUFFIXES
from platewise.text.tables import PLATE_HEADINGS, Row, parse_table

_PICTURE_HEADINGS = [
    f"{noun} {kind}"
    for noun in ("image", "img", "file", "image file", "photo", "picture", "crop")
    for kind in ("", "name", "path")
]
_COLUMNS = {
    "image": [*_PICTURE_HEADINGS, "path", "name of file", "images"],
    "text": [*PLATE_HEADINGS, "ground truth", "gt", "transcription", "words", "ocr"],
    "class": ["label", "labels", "category"],
    "xmin": ["x0", "left"],
    "ymin": ["y0", "top"],
    "xmax": ["right"],
    "ymax": ["bottom"],
    "width": ["w"],
    "height": ["h"],
    **{
        name: [] for name in ("x", "y", "x1", "y1", "x2", "y2", "source", "group", "track", "subset", "script", "split")
    },
}
_EDGE_COLUMNS = [("xmin", "ymin", "xmax", "ymax"), ("x1", "y1", "x2", "y2"), ("xmin", "ymin", "x1", "y1")]
_SIZE_COLUMNS = [("x", "y", "width", "height"), ("xmin", "ymin", "width", "height")]
_PLACE_COLUMNS = {column for names in _EDGE_COLUMNS for column in names} | {"x", "y"}
_PICTURE = rf"(?:{'|'.join(map(re.escape, sorted(IMAGE_SUFFIXES)))})"
_PICTURE_THEN_TEXT = re.compile(rf"(.+?{_PICTURE})\s+(.+)", re.IGNORECASE)
_BESIDE_A_PICTURE = re.compile(rf"{_PICTURE}\"?[ \t,;|]+\S|[\t,;|][^\n]*{_PICTURE}", re.IGNORECASE)


def recognises(files: Files) -> bool:
    return bool(_tables(files))


def read(files: Files) -> Iterator[Sample]:
    for name in _tables(files):
        rows = []
        with files.attempt(name):
            rows = _rows(files, name)
        boxed = any(_box_columns(row) for row in rows)
        classes = plate_classes(files, {row.cells["class"] for row in rows if _box_columns(row)}) if boxed else None
        by_picture = defaultdict(list)
        for row in rows:
            with files.attempt(name, row.line):
                by_picture[files.find_picture(row.cells["image"], name)].append(row)
        for picture, its_rows in by_picture.items():
            with files.attempt(name, its_rows[0].line):
                yield _sample(files, name, picture, its_rows, classes)


def _tables(files: Files) -> list[str]:
    if files.chosen:
        return [files.chosen]
    tables = files.label_files(".csv", ".tsv")
    lists = [] if tables or files.sidecars else files.label_files(".txt")
    return tables + [name for name in lists if any(map(_lists_pictures, files.sniff([name])))]


def _lists_pictures(text: str) -> bool:
    lines = [line for line in text.splitlines()[:100] if any(map(str.isalnum, line[:500]))]
    return bool(lines) and 2 * sum(bool(_BESIDE_A_PICTURE.search(line[:500])) for line in lines) >= len(lines)


def _rows(files: Files, name: str) -> list[Row]:
    data = files.store.read(name)
    rows = parse_table(data, files.store.describe(name), _COLUMNS, required=["image"], bare=["image", "text"])
    for cells in (row.cells for row in rows):
        if not cells["text"] and (spaced := _PICTURE_THEN_TEXT.fullmatch(cells["image"])):
            cells["image"], cells["text"] = spaced.groups()
        elif is_picture(cells["text"]) and not is_picture(cells["image"]):
            cells["image"], cells["text"] = cells["text"], cells["image"]
    if any(is_picture(row.cells["image"]) for row in rows):  # what comes before is a title, or a header in other words
        rows = list(dropwhile(lambda row: not _names_picture(files, row, name), rows))
    if not any(row.cells["text"] or row.cells["class"] or _box_columns(row) for row in rows):
        raise LabelError("found no texts and no boxes; head the columns image and text, or xmin, ymin, xmax and ymax")
    return rows


def _names_picture(files: Files, row: Row, name: str) -> bool:
    try:
        return is_picture(row.cells["image"]) or bool(files.find_picture(row.cells["image"], name))
    except LabelError:
        return False


def _box_columns(row: Row) -> tuple[str, ...] | None:
    complete = (names for names in _EDGE_COLUMNS + _SIZE_COLUMNS if all(map(row.cells.get, names)))
    return next(complete, None)


def _sample(files: Files, name: str, picture: str, rows: list[Row], classes: PlateClasses | None) -> Sample:
    plates, texts = [], []
    for row in rows:
        with on_line(row.line):
            if row.surplus:
                raise LabelError(f"{quoted(row.surplus[0])} is in a column without a heading; give it one")
            columns, kind = _box_columns(row), row.cells["class"]
            if classes and columns:
                values = [row.cells[column] for column in columns]
                box = from_xywh(values) if columns in _SIZE_COLUMNS else numbers(values, 4, "the box")
                if kind in classes.names:
                    plates.append(plate_label(box, text=row.cells["text"] or classes.text(kind)))
            elif any(row.cells[column] for column in _PLACE_COLUMNS):
                raise LabelError("the box is incomplete")
            elif text := registration(row.cells["text"] or ("" if classes else kind)):
                texts.append(text)
    if plates and texts:
        raise LabelError("only some of this picture's plates have a box")
    cells = rows[0].cells
    tags: dict[str, Any] = {tag: cells[tag] for tag in ("source", "group", "track", "subset", "script")}
    return Sample(
        files.store,
        picture,
        tuple(dict.fromkeys(plates)),
        labelled=classes is not None and not texts,
        split=split_named(cells["split"]) or (None if files.chosen else split_of_label_file(name)),
        unplaced_texts=tuple(dict.fromkeys(texts)),
        label_file=name,
        label_line=rows[0].line,
        **tags,
    )
