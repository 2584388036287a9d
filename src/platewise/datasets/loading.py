"""Loading a data set in any of the label formats."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from platewise.datasets.crops import settle_crops
from platewise.datasets.faults import Fault
from platewise.datasets.formats import (
    aolp,
    bare,
    ccpd,
    coco,
    crpd,
    jsonl,
    masks,
    names,
    openalpr,
    sidecar,
    table,
    ufpr,
    voc,
    yolo,
)
from platewise.datasets.formats.files import Files, is_picture
from platewise.datasets.formats.official import with_official_splits
from platewise.datasets.sample import MAX_PLATES, Sample
from platewise.datasets.stores import Store
from platewise.errors import DataError, OptionError


class Format(Protocol):
    def recognises(self, files: Files) -> bool: ...

    def read(self, files: Files) -> Iterator[Sample]:
        """Yield the samples that are sound, and report the others to `files`."""
        ...


FORMATS: dict[str, Format] = {
    "jsonl": jsonl,
    "aolp": aolp,
    "coco": coco,
    "voc": voc,
    "ufpr": ufpr,
    "crpd": crpd,
    "openalpr": openalpr,
    "yolo": yolo,
    "txt": sidecar,
    "ccpd": ccpd,
    "csv": table,
    "masks": masks,
    "names": names,
    "unlabelled": bare,
}
"""The first that recognises the files reads them, so the least mistakable come first."""


@dataclass(frozen=True)
class Dataset:
    path: str
    format: str
    samples: list[Sample]
    faults: list[Fault]
    """The pictures that these concern are not among the samples."""
    files: Files

    def warning(self) -> str | None:
        """One line for commands that go on without the faulty labels."""
        if not self.faults:
            return None
        more = len(self.faults) - 1
        return f"left out: {self.faults[0]}" + (f" (and {more} more; see `platewise data check`)" if more else "")


def load_dataset(
    path: str | Path, format: str | None = None, *, classes: Sequence[str] = (), crops: bool | None = None
) -> Dataset:
    """`scan_dataset`, but raising DataError if every label is faulty."""
    dataset = scan_dataset(path, format, classes=classes, crops=crops)
    if not dataset.samples:
        raise DataError(str(dataset.faults[0]))
    return dataset


def scan_dataset(
    path: str | Path, format: str | None = None, *, classes: Sequence[str] = (), crops: bool | None = None
) -> Dataset:
    """Read the labels in a folder, a zip archive or one label file.

    `classes` names the object classes that are plates, and `crops` says whether the pictures are single plates cut
    out; both are worked out if they are not given.
    """
    if format is not None and format not in FORMATS:
        raise OptionError(f"the format must be one of {', '.join(FORMATS)}, not {format!r}")
    files = _open(Path(path), classes)
    if format is None:
        format = next((name for name, reader in FORMATS.items() if reader.recognises(files)), "unlabelled")
        if format == "unlabelled":
            bare.report_unread_labels(files)
    samples: Iterable[Sample] = FORMATS[format].read(files)
    if format != "jsonl":  # ours states its splits
        samples = with_official_splits(files, samples)
    source = files.store.path.name.removesuffix(".zip")
    samples = [sample if sample.source else replace(sample, source=source) for sample in samples]
    samples = settle_crops(files, _without_repeats(files, samples), crops)
    if not samples and not files.faults:
        raise DataError(
            f"{path}: found no {'pictures' if format == 'unlabelled' else f'labels in the format {format}'}"
        )
    return Dataset(str(path), format, samples, sorted(files.faults, key=lambda fault: fault[:2]), files)


def _open(path: Path, classes: Sequence[str]) -> Files:
    if not path.exists():
        raise DataError(f"{path}: No such file or directory")
    suffix = path.suffix.lower()
    if path.is_dir() or suffix == ".zip":
        return Files(Store.at(path), classes=classes)
    if suffix in (".yaml", ".yml"):
        return Files(Store.at(path.parent), classes=classes)
    if suffix not in (".csv", ".json", ".jsonl", ".tsv", ".txt", ".xml"):
        advice = "give its folder" if is_picture(path.name) else "save a spreadsheet as CSV, and unpack other archives"
        raise DataError(f"{path}: not a folder, a zip archive or a label file; {advice}")
    path = path.parent.resolve() / path.name
    # COCO and VOC keep their pictures next to this folder, not in it.
    root = path.parents[1] if path.parent.name.lower() == "annotations" else path.parent
    return Files(Store.at(root), path.relative_to(root).as_posix(), classes)


def _without_repeats(files: Files, samples: Iterable[Sample]) -> list[Sample]:
    """Keep one of a picture's labels if they agree, and none if they do not."""
    firsts: dict[str, Sample] = {}
    disputed = set()
    for sample in samples:
        if len(sample.plates) + len(sample.unplaced_texts) > MAX_PLATES:
            files.report(sample.label_file, sample.label_line, f"{sample.image} has more than {MAX_PLATES} plates")
            continue
        first = firsts.setdefault(sample.image, sample)
        if (first.plates, first.unplaced_texts) != (sample.plates, sample.unplaced_texts):
            earlier = f"{first.label_file}:{first.label_line}".removesuffix(":0")
            files.report(sample.label_file, sample.label_line, f"{sample.image} has other labels in {earlier}")
            disputed.add(sample.image)
        elif sample.split and not first.split:
            firsts[sample.image] = sample
    return [sample for image, sample in firsts.items() if image not in disputed]
