"""Our own `labels.jsonl`: one JSON object per picture."""

import json
import os
import posixpath
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from platewise.datasets.faults import LabelError, quoted
from platewise.datasets.formats.files import Files, base_name
from platewise.datasets.formats.official import split_named, split_of_label_file
from platewise.datasets.formats.values import json_object, number, numbers, plate_label, registration, rounded, typed
from platewise.datasets.sample import PlateLabel, Sample

FILE_NAME = "labels.jsonl"
VERSION = 1
"""Of a line. It is written only once it is above 1."""
_TAGS = ("source", "group", "track", "script", "subset")
_ORIGINS = ("box_by", "quad_by", "text_confidence")


def recognises(files: Files) -> bool:
    return bool(_label_files(files))


def read(files: Files) -> Iterator[Sample]:
    for name in _label_files(files):
        split = None if files.chosen else split_of_label_file(name)
        with files.attempt(name):
            lines = files.lines(name)
            if lines and lines[0][1] in ("[", "{"):
                raise LabelError("this is JSON spread over lines; write each picture's object on one line")
            for line, text in lines:
                with files.attempt(name, line):
                    record = json_object(text)
                    yield _sample(files, {"split": split} | record, name, line)


def write_labels(path: str | Path, samples: Iterable[Sample], *, append: bool = False) -> None:
    """Write each sample's line as it comes. Its `image` must be the picture's path from the file's folder."""
    with Path(path).open("a+b" if append else "wb") as file:
        if file.tell():
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b"\n":  # as an editor or a crash leaves it
                file.write(b"\n")
        for sample in samples:
            # A file name that is not valid Unicode survives as a JSON escape.
            file.write(json.dumps(_record(sample), ensure_ascii=False).encode(errors="backslashreplace") + b"\n")


def picture_folder(sample: Sample) -> str:
    return ""


def write(folder: Path, samples: Iterable[Sample]) -> None:
    write_labels(folder / FILE_NAME, samples)


def _label_files(files: Files) -> list[str]:
    return [name for name in files.label_files(".jsonl") if files.chosen or base_name(name).lower() == FILE_NAME]


def _sample(files: Files, record: dict[str, Any], name: str, line: int) -> Sample:
    if record.get("version", VERSION) != VERSION:
        raise LabelError(f"this line has version {quoted(record['version'])} of the format; upgrade platewise")
    image = files.find_picture(typed(record.get("image"), str, '"image"'), name)
    entries = record.get("plates")
    if entries is None and (unknown := record.keys() - {"version", "image", "plates", "crop", "split", *_TAGS}):
        raise LabelError(f'"plates" is missing, and {quoted(min(unknown))} is not a field of this format')
    plates = [typed(entry, dict, "a plate") for entry in typed([] if entries is None else entries, list, '"plates"')]
    unplaced = [plate for plate in plates if all(plate.get(key) is None for key in ("box", "quad", "outline"))]
    texts = tuple(registration(plate.get("text")) for plate in unplaced)
    if unplaced and (len(unplaced) < len(plates) or not all(texts)):
        raise LabelError('a plate has no "box"')
    tags: dict[str, Any] = {tag: _tag(record[tag], tag) for tag in _TAGS if record.get(tag) is not None}
    return Sample(
        files.store,
        image,
        () if unplaced else tuple(map(_plate, plates)),
        labelled=entries is not None and not unplaced,
        crop=None if record.get("crop") is None else typed(record["crop"], bool, '"crop"'),
        split=split_named(typed(record["split"] or "", str, '"split"')),
        unplaced_texts=texts,
        label_file=name,
        label_line=line,
        **tags,
    )


def _tag(value: object, tag: str) -> str:
    return str(value) if isinstance(value, int) else typed(value, str, f'"{tag}"')


def _plate(entry: dict[str, Any]) -> PlateLabel:
    box, quad, outline = entry.get("box"), entry.get("quad"), entry.get("outline")
    if outline is not None:
        outline = [tuple(numbers(point, 2, "a point")) for point in typed(outline, list, '"outline"')]
    if quad is not None:
        if len(typed(quad, list, '"quad"')) != 4:
            raise LabelError(f'"quad" must be 4 corners, not {quoted(quad)}')
        quad = [tuple(numbers(corner, 2, "a corner")) for corner in quad]
    label = plate_label(
        None if box is None else numbers(box, 4, '"box"'),
        quad,
        entry.get("text"),
        rows=typed(entry.get("rows") or [], list, '"rows"'),
        text_by=typed(entry.get("text_by") or "", str, '"text_by"'),
        illegible=typed(entry.get("illegible") or False, bool, '"illegible"'),
        outline=outline,
    )
    return label if entry.keys().isdisjoint(_ORIGINS) else _with_origins(label, entry)


def _with_origins(label: PlateLabel, entry: dict[str, Any]) -> PlateLabel:
    box_by, quad_by = (typed(entry.get(key) or "", str, f'"{key}"') for key in ("box_by", "quad_by"))
    confidence = entry.get("text_confidence")
    if confidence is not None and not 0 <= (confidence := number(confidence)) <= 1:
        raise LabelError(f'"text_confidence" must be from 0 to 1, not {quoted(confidence)}')
    return replace(label, box_by=box_by, quad_by=quad_by, confidence=confidence)


def _record(sample: Sample) -> dict[str, Any]:
    record: dict[str, Any] = {"image": posixpath.normpath(sample.image)}
    record |= {tag: getattr(sample, tag) for tag in (*_TAGS, "split") if getattr(sample, tag)}
    if sample.crop is not None:
        record["crop"] = sample.crop
    if sample.labelled:
        record["plates"] = [_entry(plate) for plate in sample.plates]
    elif sample.unplaced_texts:
        record["plates"] = [{"text": text} for text in sample.unplaced_texts]
    return record


def _entry(plate: PlateLabel) -> dict[str, Any]:
    entry = {
        "box": rounded(plate.box),
        "quad": plate.quad is not None and [rounded(corner) for corner in plate.quad],
        "outline": [rounded(point) for point in plate.outline or ()],
        "text": plate.text,
        "rows": list(plate.rows),
        "text_by": plate.text_by,
        "illegible": plate.illegible,
        "box_by": plate.box_by,
        "quad_by": plate.quad_by,
    }
    unchecked = {} if plate.confidence is None else {"text_confidence": round(plate.confidence, 4)}
    return {key: value for key, value in entry.items() if value} | unchecked
