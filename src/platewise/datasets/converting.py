"""Writing a data set, pictures and labels, in another format."""

import re
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Protocol

from platewise.datasets.crops import crop_flags
from platewise.datasets.formats import coco, jsonl, yolo
from platewise.datasets.formats.files import PICTURE_FOLDERS
from platewise.datasets.formats.official import split_of_folder
from platewise.datasets.sample import Sample
from platewise.datasets.stores import Store
from platewise.errors import DataError, ImageError


class Writer(Protocol):
    def picture_folder(self, sample: Sample) -> str: ...

    def write(self, folder: Path, samples: Sequence[Sample]) -> None: ...


WRITERS: dict[str, Writer] = {"jsonl": jsonl, "yolo": yolo, "coco": coco}


def convert(
    samples: Sequence[Sample],
    folder: str | Path,
    format: str = "jsonl",
    *,
    progress: Callable[[Sequence[Sample]], Iterable[Sample]] = iter,
) -> tuple[list[Sample], list[ImageError]]:
    """Copy the pictures to a new folder and label them there. Returns the copies, and why others were left out.

    Only our own format can say that a picture is unlabelled, so the others leave such pictures out.
    """
    folder, writer = Path(folder).resolve(), WRITERS[format]
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise DataError(f"{folder}: already exists and is not an empty folder")
    # Pictures from two data sets can share a source, and would then be taken for one kind.
    if len({sample.store for sample in samples}) > 1:
        samples = [replace(sample, crop=crop) for sample, crop in zip(samples, crop_flags(samples), strict=True)]
    samples = [sample for sample in samples if sample.labelled or format == "jsonl"]
    if not samples:
        raise DataError(f"no picture has boxes, which the format {format} needs")

    folder.parent.mkdir(parents=True, exist_ok=True)
    # Built aside, so that an interrupted run leaves nothing that looks like a whole data set.
    with tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as scratch:
        draft = Path(scratch, "data")
        draft.mkdir()
        copies, errors = _copy_pictures(progress(samples), Store.at(draft), writer)
        writer.write(draft, copies)
        folder.mkdir(exist_ok=True)
        for entry in sorted(draft.iterdir(), key=Path.is_file):  # the label files come last
            entry.rename(folder / entry.name)
    store = Store.at(folder)
    return [replace(copy, store=store) for copy in copies], errors


def _copy_pictures(samples: Iterable[Sample], store: Store, writer: Writer) -> tuple[list[Sample], list[ImageError]]:
    copies, errors = [], []
    taken: set[str] = set()
    for sample in samples:
        try:
            sample.size()  # only pictures are copied, whatever file a label names
            data = sample.read_bytes()
        except ImageError as error:
            errors.append(error)
            continue
        name = _unused(PurePosixPath(writer.picture_folder(sample), *plain_path(sample.image)), taken)
        (store.path / name).parent.mkdir(parents=True, exist_ok=True)
        (store.path / name).write_bytes(data)
        copies.append(replace(sample, store=store, image=str(name)))
    return copies, errors


def plain_path(image: str) -> list[str]:
    """The parts of a path that stays inside the new folder, without folders that other tools give a meaning."""
    *folders, name = re.sub(r"[\\:]", "_", image).split("/")
    if image.startswith(("/", "../")):
        folders = folders[-1:]
    kept = (part for part in folders if part.casefold() not in PICTURE_FOLDERS and not split_of_folder(f"{part}/"))
    return [*filter(None, (part.lstrip(".") for part in kept)), name.lstrip(".")]


def _unused(path: PurePosixPath, taken: set[str]) -> PurePosixPath:
    """Names must differ in more than their suffix and case, as label files and some disks know neither."""
    for number in count(1):
        name = path if number == 1 else path.with_name(f"{path.stem}-{len(taken) + number}{path.suffix}")
        if (key := str(name.with_suffix("")).casefold()) not in taken:
            break
    taken.add(key)
    return name
