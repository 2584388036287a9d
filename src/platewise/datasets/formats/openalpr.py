"""The OpenALPR benchmark: beside each photo, a line with its name, a box as x y w h, and the text."""

import posixpath
import re
from collections.abc import Iterator

from platewise.datasets.faults import LabelError
from platewise.datasets.formats.files import Files, base_name
from platewise.datasets.formats.values import from_xywh, plate_label
from platewise.datasets.sample import PlateLabel, Sample

_LINE = re.compile(r"\.[a-z]{3,4}[\t ,;]+((?:-?[\d.]+(?:[\t ,;]+|$)){4})(.*)", re.IGNORECASE | re.MULTILINE)


def recognises(files: Files) -> bool:
    return files.sidecars_mostly(_LINE.search)


def read(files: Files) -> Iterator[Sample]:
    for picture, name in files.sidecars.items():
        with files.attempt(name):
            plates = files.plate_per_line(name, _plate)
            subset = base_name(posixpath.dirname(picture))
            yield Sample(files.store, picture, plates, crop=False, subset=subset, label_file=name)


def _plate(line: str) -> PlateLabel:
    if not (fields := _LINE.search(line)):
        raise LabelError("expected a file name, x, y, width, height and the text")
    return plate_label(from_xywh(re.findall(r"[-\d.]+", fields[1])), text=fields[2])
