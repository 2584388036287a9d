"""AOLP: in each subset, a file per plate with its box, and another with its text."""

import posixpath
import re
from collections.abc import Iterator

from platewise.datasets.formats.files import Files, stem
from platewise.datasets.formats.values import bounds, numbers, plate_label, points
from platewise.datasets.sample import PlateLabel, Sample

_BOXES, _TEXTS = "groundtruth_localization", "groundtruth_recognition"
_SUBSET = re.compile(r"Subset_([A-Z]{2})", re.IGNORECASE)


def recognises(files: Files) -> bool:
    return any(f"{_BOXES}/" in name for name in files.label_files(".txt"))


def read(files: Files) -> Iterator[Sample]:
    for picture in files.pictures:
        folder = posixpath.join(posixpath.dirname(posixpath.dirname(picture)), _BOXES)
        names = [name for end in ("", "_2", "_3") if files.store.has(name := f"{folder}/{stem(picture)}{end}.txt")]
        plates = []
        for name in names:
            with files.attempt(name):
                plates.append(_plate(files, name))
        if names and len(plates) == len(names):
            subsets = _SUBSET.findall(f"{files.store.path}/{picture}")
            subset = subsets[-1].upper() if subsets else ""
            yield Sample(
                files.store, picture, tuple(plates), crop=False, script="latin", subset=subset, label_file=names[0]
            )


def _plate(files: Files, name: str) -> PlateLabel:
    corners = points(numbers(files.text(name).split(), 4, "the box"))
    text_file = name.replace(f"{_BOXES}/", f"{_TEXTS}/")
    text = files.text(text_file) if files.store.has(text_file) else ""
    return plate_label(bounds(corners), text=text)  # some files have left and right swapped
