"""COCO: one JSON file that lists pictures, classes and annotations."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from platewise.datasets.faults import LabelError, quoted
from platewise.datasets.formats.classes import plate_classes
from platewise.datasets.formats.files import Files
from platewise.datasets.formats.official import split_of_label_file
from platewise.datasets.formats.values import (
    check_stated_size,
    from_xywh,
    json_object,
    numbers,
    plate_label,
    points,
    rounded,
    typed,
)
from platewise.datasets.sample import PlateLabel, Sample
from platewise.imaging.outlines import clockwise
from platewise.results.plate import Point

Record = dict[str, Any]
_TEXT_KEYS = ("text", "plate_text", "utf8_string", "transcription", "plate")


def recognises(files: Files) -> bool:
    return any(map(_is_coco, files.sniff(files.label_files(".json"))))


def read(files: Files) -> Iterator[Sample]:
    documents = {}
    for name in files.label_files(".json"):
        with files.attempt(name):
            text = files.text(name)
            if files.chosen or _is_coco(text):
                documents[name] = _pictures(files, name, json_object(text))
    used = {kind for pictures in documents.values() for _, objects in pictures for kind, _ in objects}
    classes = plate_classes(files, used)
    for name, pictures in documents.items():
        split = None if files.chosen else split_of_label_file(name)
        for image, objects in pictures:
            with files.attempt(name):
                picture = files.find_picture(typed(image.get("file_name"), str, '"file_name"'), name)
                check_stated_size(files.store, picture, image.get("width"), image.get("height"))
                plates = [_plate(found, classes.text(kind)) for kind, found in objects if kind in classes.names]
                yield Sample(files.store, picture, tuple(plates), split=split, label_file=name)


def picture_folder(sample: Sample) -> str:
    return sample.split or "images"


def write(folder: Path, samples: Sequence[Sample]) -> None:
    """Write a file per split for pictures that are already in their `picture_folder`."""
    (folder / "annotations").mkdir()
    for split in dict.fromkeys(sample.split for sample in samples):
        images: list[Record] = []
        annotations: list[Record] = []
        for image_id, sample in enumerate((sample for sample in samples if sample.split == split), 1):
            width, height = sample.size()
            file_name = PurePosixPath(sample.image).relative_to(picture_folder(sample)).as_posix()
            images.append({"id": image_id, "file_name": file_name, "width": width, "height": height})
            for plate in sample.plates:
                annotations.append({"id": len(annotations) + 1, "image_id": image_id} | _annotation(plate))
        categories = [{"id": 1, "name": "plate"}]
        document = {"info": {}, "images": images, "annotations": annotations, "categories": categories}
        name = f"instances_{split}.json" if split else "instances.json"
        (folder / "annotations" / name).write_text(json.dumps(document), encoding="utf-8")


def _is_coco(text: str) -> bool:
    return '"images"' in text and '"annotations"' in text


def _pictures(files: Files, name: str, document: Record) -> list[tuple[Record, list[tuple[str, Record]]]]:
    """Each picture with its annotations and their class names."""
    document = {"categories": []} | document
    images, annotations, categories = (
        [typed(entry, dict, f'each of "{key}"') for entry in typed(document.get(key), list, f'"{key}"')]
        for key in ("images", "annotations", "categories")
    )
    kinds = {str(category.get("id")): str(category.get("name")) for category in categories}
    objects = defaultdict(list)
    for annotation in annotations:
        kind = str(annotation.get("category_id"))
        objects[str(annotation.get("image_id"))].append((kinds.get(kind, kind), annotation))
    ids = [str(image.get("id")) for image in images]
    if len(set(ids)) < len(ids):
        raise LabelError("two images have the same id")
    for unknown in sorted(objects.keys() - set(ids)):
        files.report(name, 0, f"annotation {quoted(objects[unknown][0][1].get('id'))}: no image has the id {unknown}")
    return [(image, objects[image_id]) for image_id, image in zip(ids, images, strict=True)]


def _plate(annotation: Record, class_text: str) -> PlateLabel:
    try:
        if annotation.get("iscrowd") and not isinstance(annotation.get("segmentation"), dict):
            raise LabelError("a crowd of plates cannot be used; give each a box")
        fields = annotation | typed(annotation.get("attributes") or {}, dict, '"attributes"')
        text = next((fields[key] for key in _TEXT_KEYS if fields.get(key)), class_text)
        box = from_xywh(annotation.get("bbox"), '"bbox"')
        quad, outline = _corners(annotation), _outline(annotation)
        if outline and len(outline) == 4:
            quad, outline = quad or clockwise(outline), None
        return plate_label(box, quad, text, illegible=fields.get("illegible") is True, outline=outline)
    except LabelError as error:
        raise LabelError(f"annotation {quoted(annotation.get('id'))}: {error}") from None


def _corners(annotation: Record) -> list[Point] | None:
    match annotation:
        case {"keypoints": [x1, y1, 1 | 2, x2, y2, 1 | 2, x3, y3, 1 | 2, x4, y4, 1 | 2]}:
            return clockwise(points(numbers([x1, y1, x2, y2, x3, y3, x4, y4], 8, '"keypoints"')))
    return None


def _outline(annotation: Record) -> list[Point] | None:
    match annotation:
        case {"segmentation": [list(flat)]} if len(flat) % 2 == 0:
            outline = list(dict.fromkeys(points(numbers(flat, len(flat), '"segmentation"'))))
            return outline if len(outline) > 2 else None
    return None


def _annotation(plate: PlateLabel) -> Record:
    left, top, right, bottom = plate.box
    shape = plate.quad or plate.outline
    attributes = {"text": plate.text, "illegible": plate.illegible}
    return {
        "category_id": 1,
        "bbox": rounded([left, top, right - left, bottom - top]),
        "area": round((right - left) * (bottom - top), 2),
        "iscrowd": 0,
        "segmentation": [rounded(value for point in shape for value in point)] if shape else [],
        "attributes": {key: value for key, value in attributes.items() if value},
    }
