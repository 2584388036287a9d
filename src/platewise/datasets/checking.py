"""Looking for faults that show only beside the pictures, or between labels."""

import hashlib
import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations

import numpy as np

from platewise.datasets.faults import Fault
from platewise.datasets.formats.files import stem
from platewise.datasets.formats.official import is_split_list
from platewise.datasets.loading import Dataset
from platewise.datasets.sample import Sample
from platewise.errors import ImageError
from platewise.imaging.decoding import load_picture
from platewise.imaging.geometry import area, intersection, iou, quad_to_box
from platewise.reading.workers import cores, map_in_order
from platewise.text.spelling import fold

_LEAST_SHARE_INSIDE = 0.5
_SAME_PLATE_IOU = 0.8
_LEAST_CORNERS_IOU = 0.2
_MOST_PLATES_COMPARED = 100

Inspection = tuple[bytes, list[Fault]]
"""A picture's digest, empty if it cannot be read, and its faults."""


def picture_faults(
    samples: Sequence[Sample], progress: Callable[[Iterable[Inspection]], Iterable[Inspection]] = iter
) -> list[Fault]:
    """Decode every picture, and compare it with its labels and with the other pictures."""
    faults = []
    first_with: dict[bytes, Sample] = {}
    for sample, (digest, found) in zip(samples, progress(map_in_order(_inspect, samples, cores())), strict=True):
        faults += found
        first = first_with.setdefault(digest, sample) if digest else sample
        if first.texts and sample.texts and sorted(map(fold, first.texts)) != sorted(map(fold, sample.texts)):
            faults.append(_fault(sample, f"is the same picture as {first.image}, but has another text"))
        elif first.split and sample.split and first.split != sample.split:
            faults.append(_fault(sample, f"in {sample.split} is the same picture as {first.image} in {first.split}"))
    return faults


def orphan_faults(dataset: Dataset) -> list[Fault]:
    """Text files among the pictures' own, whose picture is missing."""
    files = dataset.files
    paired = set(files.sidecars.values()) if dataset.format in ("yolo", "crpd", "ufpr", "openalpr", "txt") else set()
    folders = set(map(posixpath.dirname, paired))
    names = (name for name in files.with_suffix(".txt") if name not in paired and posixpath.dirname(name) in folders)
    return [
        Fault(files.store.describe(name), 0, "no picture has this name")
        for name in (names if paired else ())
        if not is_split_list(name) and not stem(name).startswith(("classes", "readme", "licen", "notes"))
    ]


def shared_between_splits(samples: Iterable[Sample]) -> dict[str, list[str]]:
    """The plate texts and groups that are in more than one split, and those splits."""
    splits: dict[str, set[str]] = defaultdict(set)
    spelled: dict[str, str] = {}
    for sample in samples:
        if sample.split:
            for name in filter(None, (*sample.texts, sample.group)):
                splits[spelled.setdefault(fold(name), name)].add(sample.split)
    return {name: sorted(own) for name, own in splits.items() if len(own) > 1}


def _inspect(sample: Sample) -> Inspection:
    try:
        data = sample.read_bytes()
        height, width = load_picture(data, name=sample.location).rgb.shape[:2]
    except ImageError as error:
        return b"", [Fault(sample.location, 0, str(error).removeprefix(f"{sample.location}: "))]
    problems = _box_problems(sample, width, height)
    return hashlib.blake2b(data, digest_size=16).digest(), [_fault(sample, problem) for problem in problems]


def _box_problems(sample: Sample, width: int, height: int) -> Iterator[str]:
    boxes = np.array([plate.box for plate in sample.plates], np.float32)
    frame = np.array([0, 0, width, height], np.float32)
    for number, (plate, box) in enumerate(zip(sample.plates, boxes, strict=True), 1):
        left, top, right, bottom = plate.box
        overhangs = left < 0 or top < 0 or right > width or bottom > height
        if overhangs and area(intersection(box, frame)) < _LEAST_SHARE_INSIDE * area(box):
            yield f"is {width} x {height} pixels, and plate {number} lies mostly outside it"
        if plate.quad and iou(quad_to_box(plate.quad), box) < _LEAST_CORNERS_IOU:
            yield f"has the corners of plate {number} away from its box"
    for (first, a), (second, b) in combinations(enumerate(boxes[:_MOST_PLATES_COMPARED], 1), 2):
        if iou(a, b) > _SAME_PLATE_IOU:
            yield f"has plates {first} and {second} in the same place"


def _fault(sample: Sample, problem: str) -> Fault:
    return Fault(
        sample.store.describe(sample.label_file or sample.image), sample.label_line, f"{sample.image} {problem}"
    )
