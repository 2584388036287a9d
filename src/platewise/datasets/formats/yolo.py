"""YOLO: a text file per picture, with a class and coordinates from 0 to 1 on each line."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import yaml

from platewise.datasets.faults import LabelError, on_line, quoted
from platewise.datasets.formats.classes import PlateClasses, plate_classes
from platewise.datasets.formats.files import Files, base_name
from platewise.datasets.formats.values import bounds, number, plate_label, points
from platewise.datasets.sample import SPLITS, PlateLabel, Sample, picture_size
from platewise.imaging.geometry import Size
from platewise.imaging.outlines import clockwise

_LINE = re.compile(r"^\s*\d+(\.0)?([\s,;]+-?([01]([.,]\d+)?|\.\d+|\d\.?\d*e-\d+)){4}([\s,;]|$)", re.I | re.M)
_OVERHANG = 0.5  # of the picture; a coordinate beyond that is in pixels
_MAX_SETTINGS_LENGTH = 100_000


def recognises(files: Files) -> bool:
    # Empty files beside crops are texts that nobody has typed yet; in a `labels` folder they mean "no plate".
    apart = [name for name in files.sidecars.values() if "labels/" in name]
    return files.sidecars_mostly(_LINE.search) or (bool(apart) and not files.sniff(apart))


def read(files: Files) -> Iterator[Sample]:
    names, keypoint_width = _settings(files)
    objects = {}
    for picture, name in files.sidecars.items():
        with files.attempt(name):
            objects[picture] = [(line, *_fields(text, names, line)) for line, text in files.lines(name)]
    classes = plate_classes(files, {kind for found in objects.values() for _, kind, _ in found})
    for picture, found in objects.items():
        name = files.sidecars[picture]
        with files.attempt(name):
            size, plates = picture_size(files.store, picture), []
            for line, kind, fields in found:
                if kind in classes.names:
                    with on_line(line):
                        plates.append(_plate(fields, size, keypoint_width, classes, kind))
            yield Sample(files.store, picture, tuple(plates), label_file=name)


def picture_folder(sample: Sample) -> str:
    return f"images/{sample.split or 'train'}"


def write(folder: Path, samples: Sequence[Sample]) -> None:
    """Write the labels for pictures that are already in their `picture_folder`."""
    for sample in samples:
        width, height = sample.size()
        lines = []
        for plate in sample.plates:
            # Trainers throw a picture away if a box overhangs it.
            limits = zip(plate.box, (width, height) * 2, strict=True)
            left, top, right, bottom = (min(max(value / limit, 0), 1) for value, limit in limits)
            lines.append(f"0 {(left + right) / 2:.6f} {(top + bottom) / 2:.6f} {right - left:.6f} {bottom - top:.6f}\n")
        path = folder / "labels" / PurePosixPath(sample.image).relative_to("images").with_suffix(".txt")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(lines), encoding="utf-8")
    used = {sample.split or "train" for sample in samples}
    settings = {split: f"images/{split}" for split in SPLITS if split in used} | {"names": {0: "plate"}}
    (folder / "data.yaml").write_text(yaml.safe_dump(settings, sort_keys=False), encoding="utf-8")


def _settings(files: Files) -> tuple[dict[str, str], int]:
    """The name of each class number, and how many values a keypoint has (0 if the labels have none)."""
    for name in files.with_suffix(".yaml", ".yml"):
        with files.attempt(name):
            settings = _yaml(files.text(name))
            names = settings.get("names") if isinstance(settings, dict) else None
            if isinstance(names, list | dict):
                pairs = names.items() if isinstance(names, dict) else enumerate(names)
                shape = settings.get("kpt_shape")
                keypoint_width = next((width for width in (2, 3) if shape == [4, width]), 0)
                return {str(key): str(value) for key, value in pairs if isinstance(value, str | int)}, keypoint_width
    for name in files.names:
        if base_name(name).lower() == "classes.txt" or name.endswith((".names", ".labels")):
            with files.attempt(name):
                return {str(index): text for index, (_, text) in enumerate(files.lines(name))}, 0
    return {}, 0


def _yaml(text: str) -> Any:
    if len(text) > _MAX_SETTINGS_LENGTH:
        raise LabelError("too long for a data set's settings")
    try:
        return yaml.safe_load(text)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        raise LabelError("not valid YAML", mark.line + 1 if mark else 0) from None


def _fields(text: str, names: dict[str, str], line: int) -> tuple[str, list[str]]:
    kind, *fields = _words(text)
    kind = kind.removesuffix(".0")
    if not kind.isdecimal() or (names and kind not in names):
        raise LabelError(f"{quoted(kind)} is not the number of a class", line)
    return names.get(kind, kind), fields


def _words(line: str) -> list[str]:
    """Between spaces, a comma is a decimal one."""
    spaced = len(line.split()) > 1 and ", " not in line
    return line.split() if spaced else [word.strip() for word in re.split(";" if ";" in line else ",", line)]


def _plate(fields: list[str], size: Size, keypoint_width: int, classes: PlateClasses, kind: str) -> PlateLabel:
    if len(fields) == 5:  # a box and a detector's score
        fields = fields[:4]
    values = [number(field) for field in fields]
    text = classes.text(kind)
    if len(values) in (4, 4 + 4 * keypoint_width):
        (x, y), (width, height) = _in_pixels(values[:4], size)
        keypoints = [values[start : start + keypoint_width] for start in range(4, len(values), keypoint_width or 1)]
        # Keypoints that were not marked are all zeros.
        marked = [value for keypoint in keypoints if any(keypoint) for value in keypoint[:2]]
        quad = clockwise(_in_pixels(marked, size)) if len(marked) == 8 else None
        return plate_label([x - width / 2, y - height / 2, x + width / 2, y + height / 2], quad, text)
    if len(values) < 6 or len(values) % 2:
        raise LabelError(f"expected 4 numbers after the class, or the points of an outline, not {len(values)}")
    outline = list(dict.fromkeys(_in_pixels(values, size)))  # some tools repeat the first point at the end
    if len(outline) == 4:
        return plate_label(None, clockwise(outline), text)
    return plate_label(bounds(outline), None, text, outline=outline if len(outline) > 2 else None)


def _in_pixels(shares: list[float], size: Size) -> list[tuple[float, float]]:
    if not all(-_OVERHANG <= share <= 1 + _OVERHANG for share in shares):
        raise LabelError("the coordinates must be shares of the picture, from 0 to 1")
    return [(x * size[0], y * size[1]) for x, y in points(shares)]
