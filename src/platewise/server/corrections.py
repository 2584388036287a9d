"""Readings that a person has checked, kept beside the log as a data set for `platewise train`."""

import json
import re
from collections.abc import Callable, Collection, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from filelock import FileLock

from platewise.datasets.formats.jsonl import FILE_NAME, write_labels
from platewise.datasets.sample import PlateLabel, Sample
from platewise.datasets.stores import Store
from platewise.errors import DataError
from platewise.events.keys import plate_key
from platewise.imaging.decoding import load_rgb
from platewise.text.spelling import normalise
from platewise.writing import write_atomically

Record = dict[str, Any]


def typed_rows(typed: str) -> tuple[str, ...]:
    return tuple(filter(None, map(normalise, re.split(r"[/\n]", typed))))


class Corrections:
    def __init__(self, log: Path) -> None:
        self.folder = log.absolute().with_name(f"{log.stem}-corrections")
        self._labels = self.folder / FILE_NAME

    def save(self, event_id: str, jpeg: bytes, rows: Sequence[str]) -> None:
        """Add a crop with its text, in place of any earlier correction of that event. Raises ImageError."""
        height, width, _ = load_rgb(jpeg).shape
        image = f"{event_id}.jpg"
        # Text typed on one line may stand in two rows on the plate.
        plate = PlateLabel((0, 0, width, height), None, "".join(rows), tuple(rows) if len(rows) > 1 else (), "person")
        try:
            self.folder.mkdir(mode=0o700, exist_ok=True)
            with self._turn():
                self._remove(lambda record: record["image"] == image)
                (self.folder / image).write_bytes(jpeg)
                sample = Sample(Store.at(self.folder), image, (plate,), crop=True, source="corrections")
                write_labels(self._labels, [sample], append=True)
        except OSError as error:
            raise DataError(f"{self.folder}: {error.strerror}") from error

    def erase(self, plate: str, event_ids: Collection[str]) -> int:
        """Remove the corrections of these events, and all that have this text: their events may have been pruned."""

        def is_named(record: Record) -> bool:
            keys = [plate_key(label.get("text") or "") for label in record.get("plates") or ()]
            return PurePosixPath(record["image"]).stem in event_ids or plate_key(plate) in keys

        if not self._labels.exists():
            return 0
        with self._turn():
            return self._remove(is_named)

    def count(self) -> int:
        return len(self._lines())

    def _turn(self) -> FileLock:
        return FileLock(self.folder / ".lock")

    def _lines(self) -> list[bytes]:
        lines = self._labels.read_bytes().split(b"\n") if self._labels.exists() else []
        return [line + b"\n" for line in lines if line.strip()]

    def _remove(self, is_unwanted: Callable[[Record], bool]) -> int:
        """Works on lines, not samples, so that whatever the user has added to the file stays as it is."""
        kept, images = [], []
        for number, line in enumerate(self._lines(), 1):
            try:
                record = json.loads(line)
                if is_unwanted(record):
                    images.append(PurePosixPath(record["image"]).name)
                else:
                    kept.append(line)
            except (ValueError, LookupError, TypeError, AttributeError) as error:
                raise DataError(f"{self._labels}: label {number} is malformed; mend or remove it") from error
        for image in images:
            (self.folder / image).unlink(missing_ok=True)
        write_atomically(self._labels, b"".join(kept))
        return len(images)
