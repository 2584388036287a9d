"""The plates that someone is waiting for, from a file that may change at any time."""

import logging
import threading
from pathlib import Path

from platewise.errors import DataError
from platewise.events.keys import plate_key
from platewise.results import WatchMatch
from platewise.text.alphabet import FOREIGN
from platewise.text.spelling import edit_distance, normalise
from platewise.text.tables import became_a_number, read_table

logger = logging.getLogger(__name__)

_COLUMNS = {
    "plate": [
        *("plates", "plate number", "plate no", "plate text", "number plate", "text", "vrm", "vrn", "kennzeichen"),
        *("licence plate", "license plate", "licence plate number", "license plate number", "licence", "license"),
        *("registration", "registration number", "registration no", "vehicle registration", "reg", "reg no"),
    ],
    # Lists often have several of these; the first that is filled is the label.
    **{heading: [] for heading in ("label", "name", "owner", "driver", "description", "note", "notes", "comment")},
}
_SHORTEST_NEAR_KEY = 5  # shorter plates are one character away from too many others


class Watchlist:
    def __init__(self, path: Path, *, near: bool = False) -> None:
        self._path = Path(path)
        self._near = near
        self._lock = threading.Lock()
        self._stamp = self._current_stamp()
        self._entries = _read(self._path)

    def match(self, text: str) -> WatchMatch | None:
        """The entry that `text` matches, in the file as it is now."""
        entries, key = self._current_entries(), plate_key(text)
        if key in entries:
            return entries[key]
        if not self._near or not key:
            return None
        # One edit leaves one half of a text as it was.
        head, tail = key[: len(key) // 2], key[len(key) // 2 :]
        for listed in entries:
            similar = len(listed) >= _SHORTEST_NEAR_KEY and (listed.startswith(head) or listed.endswith(tail))
            if similar and edit_distance(listed, key) == 1:
                return entries[listed]._replace(match="near")
        return None

    def _current_entries(self) -> dict[str, WatchMatch]:
        with self._lock:
            if (stamp := self._current_stamp()) != self._stamp:
                self._stamp = stamp
                try:
                    self._entries = _read(self._path)
                except DataError as error:
                    # The old list might open a gate to the very plate that the edit was to remove.
                    self._entries = {}
                    logger.warning("%s; no plate matches until it is mended", error)
            return self._entries

    def _current_stamp(self) -> tuple[int, ...] | None:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _read(path: Path) -> dict[str, WatchMatch]:
    entries: dict[str, WatchMatch] = {}
    for row in read_table(path, _COLUMNS, required=["plate"], bare=["plate", "label"]):
        typed, _, remark = row.cells["plate"].partition("#")
        if fault := _fault(typed.strip()):
            logger.warning("%s:%d: %s; the row is left out", path, row.line, fault)
            continue
        label = next((cell for column, cell in row.cells.items() if cell and column != "plate"), remark.strip())
        entries.setdefault(plate_key(typed), WatchMatch(normalise(typed), label))
    return entries


def _fault(typed: str) -> str | None:
    if became_a_number(typed):
        return f"a spreadsheet has turned the plate into the number {typed}"
    if "*" in typed or FOREIGN in normalise(typed):
        return f"{typed} has a wildcard, and a watch list takes whole plates"
    return None if normalise(typed) else "there is no plate"
