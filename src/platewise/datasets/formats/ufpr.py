"""UFPR-ALPR: `key: value` lines beside each frame. One edition has a box, the other corners."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from platewise.datasets.faults import LabelError, on_line
from platewise.datasets.formats.files import Files
from platewise.datasets.formats.values import from_xywh, numbers, plate_label, points, registration
from platewise.datasets.sample import PlateLabel, Sample

_PLACE = re.compile(r"^\s*(position_plate|corners)\s*:", re.IGNORECASE | re.MULTILINE)
_LETTERS = 3  # a motorcycle's plate has them on its top row


def recognises(files: Files) -> bool:
    return files.sidecars_mostly(_PLACE.search)


def read(files: Files) -> Iterator[Sample]:
    for picture, name in files.sidecars.items():
        with files.attempt(name):
            plate = _plate(files.lines(name))
            track = PurePosixPath(files.store.path.name, picture).parent.name
            yield Sample(files.store, picture, (plate,), crop=False, track=track, script="latin", label_file=name)


def _plate(lines: list[tuple[int, str]]) -> PlateLabel:
    fields = {}
    for line, text in lines:
        key, _, value = text.partition(":")
        fields[key.strip().lower()] = line, value.strip()
    if "plate" not in fields or not fields.keys() & {"corners", "position_plate"}:
        raise LabelError("expected the lines `plate:` and either `corners:` or `position_plate:`")
    with on_line(fields["plate"][0]):
        text = registration(fields["plate"][1])
    two_rows = text and fields.get("type", (0, ""))[1].lower() == "motorcycle"
    rows = [text[:_LETTERS], text[_LETTERS:]] if two_rows else []
    line, value = fields.get("corners") or fields["position_plate"]
    with on_line(line):
        values = value.replace(",", " ").split()
        if "corners" in fields:
            return plate_label(None, points(numbers(values, 8, "the corners")), text, rows=rows)
        return plate_label(from_xywh(values), text=text, rows=rows)
