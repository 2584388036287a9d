"""CRPD: a line per plate, with four corners, the kind of plate and the text."""

import re
from collections.abc import Iterator

from platewise.datasets.faults import LabelError
from platewise.datasets.formats.files import Files
from platewise.datasets.formats.values import numbers, plate_label, points, registration
from platewise.datasets.sample import PlateLabel, Sample
from platewise.imaging.outlines import clockwise

_LINE = re.compile(r"^((?:-?\d+(?:\.\d+)?[\t ,;]+){8})([0-3])(?:[\t ,;]+(.*))?\s*$", re.MULTILINE)
_SUBSET = re.compile(r"CRPD_(single|double|multi)", re.IGNORECASE)
_TWO_ROWS = "2"
_SIGNS_IN_TOP_ROW = 2


def recognises(files: Files) -> bool:
    return files.sidecars_mostly(_LINE.search)


def read(files: Files) -> Iterator[Sample]:
    for picture, name in files.sidecars.items():
        with files.attempt(name):
            plates = files.plate_per_line(name, _plate)
            subsets = _SUBSET.findall(f"{files.store.path}/{picture}")
            subset = subsets[-1].lower() if subsets else ""
            yield Sample(files.store, picture, plates, crop=False, script="han", subset=subset, label_file=name)


def _plate(line: str) -> PlateLabel:
    if not (fields := _LINE.fullmatch(line)):
        raise LabelError("expected eight coordinates, a type from 0 to 3 and the text")
    corners = points(numbers(re.findall(r"[-\d.]+", fields[1]), 8, "the corners"))
    text = registration(fields[3])
    rows = [text[:_SIGNS_IN_TOP_ROW], text[_SIGNS_IN_TOP_ROW:]] if text and fields[2] == _TWO_ROWS else []
    return plate_label(None, clockwise(corners), text, rows=rows)  # the files' own order of corners varies
