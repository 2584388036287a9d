"""A person's check of the plates that a model labelled."""

import hashlib
import json
import logging
import threading
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np

from platewise.datasets.formats.jsonl import FILE_NAME
from platewise.datasets.loading import load_dataset
from platewise.datasets.sample import PlateLabel, Sample
from platewise.errors import DataError
from platewise.imaging.geometry import box_to_quad
from platewise.imaging.warping import straighten
from platewise.labelling.folder import labels_lock
from platewise.writing import write_atomically

log = logging.getLogger(__name__)

BY_PERSON = "person"
SHOWN_SIDE, SHOWN_MARGIN, EDGE_RGB = 480, 0.3, (0, 220, 90)

Verdict = Literal["plate", "illegible", "not_a_plate"]
Place = tuple[float, str]
Entry = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Doubt:
    """A plate as the model labelled it."""

    sample: Sample
    plate: PlateLabel

    @property
    def id(self) -> str:
        return hashlib.sha256(ascii((self.sample.image, self.plate.box)).encode()).hexdigest()[:32]

    @property
    def place(self) -> Place:
        """In the queue."""
        return self.plate.confidence or 0.0, self.id

    def jpeg(self) -> bytes:
        """The plate in its surroundings, with its labelled edge drawn in. Raises ImageError."""
        picture, ends = self.sample.load_picture(), np.reshape(self.plate.box, (2, 2))
        room = np.ptp(ends, axis=0).min() * SHOWN_MARGIN
        start, end = np.maximum(ends[0] - room, 0), np.minimum(ends[1] + room, picture.size)
        zoom = SHOWN_SIDE / max((end - start).max(), 1)
        width, height = np.maximum((end - start) * zoom, 1).round().astype(int).tolist()
        rgb, scale = picture.at_least(zoom)
        shown = straighten(rgb, box_to_quad([*start, *end]) * scale, (width, height))
        edge = ((self.plate.polygon - start) * zoom).round().astype(np.int32)
        cv2.polylines(shown, [edge], True, EDGE_RGB, 2, cv2.LINE_AA)
        return cv2.imencode(".jpg", shown[..., ::-1])[1].tobytes()


class Review:
    """The unchecked plates of a data set, which are those that still have a `confidence`. Serves many threads."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._labels = folder.resolve(), folder / FILE_NAME
        if not self._labels.is_file():
            raise DataError(f"{folder}: has no {FILE_NAME}; give the folder that `platewise label` wrote")
        self._turn = threading.Lock()
        self._stamp: tuple[int, int] | None = None
        self._queue: list[Place] = []
        # Checked and removed plates are remembered, so that a slip can be put right.
        self._doubts: dict[str, Doubt] = {}
        self._removed: dict[str, Entry] = {}
        self._refresh()

    def unchecked(self, after: Place = (-1.0, ""), limit: int | None = None) -> tuple[list[Doubt], int]:
        """Some of the plates, the most doubtful first, and how many there are in all."""
        with self._turn:
            self._refresh()
            places = islice(self._queue[bisect_right(self._queue, after) :], limit)
            return [self._doubts[id] for _, id in places], len(self._queue)

    def find(self, id: str) -> Doubt | None:
        return self._doubts.get(id)

    def decide(self, doubt: Doubt, verdict: Verdict, rows: Sequence[str] = ()) -> None:
        """Changes one line of the file, and leaves whatever else the user has put into it."""
        try:
            with self._turn, labels_lock(self.folder):
                self._refresh()
                lines, number = self._labels.read_bytes().splitlines(), self._doubts[doubt.id].sample.label_line
                record = self._decided(json.loads(lines[number - 1]), doubt, verdict, rows)
                lines[number - 1] = json.dumps(record, ensure_ascii=False).encode(errors="backslashreplace")
                write_atomically(self._labels, b"\n".join(lines) + b"\n")
                self._stamp = self._current_stamp()
                self._queue = [place for place in self._queue if place[1] != doubt.id]
        except OSError as error:
            raise DataError(f"{self._labels}: {error.strerror}") from error
        except (ValueError, LookupError, TypeError) as error:
            raise DataError(f"{self._labels}: this plate's label has been changed; load the page again") from error

    def _decided(self, record: Entry, doubt: Doubt, verdict: Verdict, rows: Sequence[str]) -> Entry:
        if record["image"] != doubt.sample.image:
            raise LookupError(doubt.sample.image)
        entries = record.pop("plates", [])
        entry = next((entry for entry in entries if tuple(entry.get("box", ())) == doubt.plate.box), None)
        if entry is None:
            entries.append(entry := self._removed[doubt.id])
        if verdict == "not_a_plate":
            entries.remove(entry)
            self._removed[doubt.id] = entry
        else:
            _set_text(entry, rows if verdict == "plate" else (), doubt.plate)
        # With its last plate gone, a photo is unlabelled: nobody has said that the rest of it shows none.
        return record | {"plates": entries} if entries else record

    def _refresh(self) -> None:
        if (stamp := self._current_stamp()) != self._stamp:
            dataset = load_dataset(self._labels)
            if warning := dataset.warning():
                log.warning("%s", warning)
            samples = dataset.samples
            doubts = [Doubt(one, plate) for one in samples for plate in one.plates if plate.confidence is not None]
            self._doubts |= {doubt.id: doubt for doubt in doubts}
            self._queue, self._stamp = sorted({doubt.place for doubt in doubts}), stamp

    def _current_stamp(self) -> tuple[int, int]:
        try:
            status = self._labels.stat()
        except OSError as error:
            raise DataError(f"{self._labels}: {error.strerror}") from error
        return status.st_mtime_ns, status.st_size


def _set_text(entry: Entry, rows: Sequence[str], read: PlateLabel) -> None:
    for field in ("text", "rows", "illegible", "text_confidence"):
        entry.pop(field, None)
    text = "".join(rows)
    entry |= {"text": text} if text else {"illegible": True}
    entry["text_by"] = BY_PERSON
    # Text typed on one line may stand in two rows on the plate.
    if known_rows := rows if len(rows) > 1 else read.rows if text == read.text else ():
        entry["rows"] = list(known_rows)
