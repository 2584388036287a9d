"""The OpenALPR benchmark: beside each photo, a line with its name, a box as x y w h, and the text."""

import posixpath
import re
from collections.abc import Iterator

from platewise.datasets.faults import LabelError, on_line
from platewise.datasets.formats.files import Files, base_name
from platewise.datasets.formats.values import from_xywh, plate_label
from platewise.datasets.sample import Sample

_LINE = re.compile(r"\.[a-z]{3,4}[\t ,;]+((?:-?[\d.]+(?:[\t ,;]+|$)){4})(.*)", re.IGNORECASE | re.MULTILINE)


def recognises(files: Files) -> bool:
    return files.sidecars_mostly(_LINE.search)


def read(files: Files) -> Iterator[Sample]:
    for picture, name in files.sidecars.items():
        with files.attempt(name):
            plates = []
            for line, text in files.lines(name):
                with on_line(line):
                    if not (fields := _LINE.search(text)):
                        raise LabelError("expected a file name, x, y, width, height and the text")
                    plates.append(plate_label(from_xywh(re.findall(r"[-\d.]+", fields[1])), text=fields[2]))
            subset = base_name(posixpath.dirname(picture))
            yield Sample(files.store, picture, tuple(plates), crop=False, subset=subset, label_file=name)
