"""The plates that someone is waiting for, from a file that may change at any time."""

import logging
import re
import threading
from pathlib import Path

from platewise.errors import DataError
from platewise.events.keys import is_near, plate_key
from platewise.results import WatchMatch
from platewise.text.alphabet import FOREIGN
from platewise.text.spelling import normalise
from platewise.text.tables import PLATE_HEADINGS, Columns, Row, became_a_number, read_table

logger = logging.getLogger(__name__)

_COLUMNS: Columns = {
    "plate": PLATE_HEADINGS,
    # Lists often have several of these; the first that is filled is the label.
    **{heading: [] for heading in ("label", "name", "owner", "driver", "description", "note", "notes", "comment")},
}
_LONGEST_LATIN_PLATE = 11
_NAME_AFTER_PLATE = re.compile(r"\d.*[ (][A-Z][a-z]{3}")
_LIKE_A_PLATE = re.compile(r"(?=.*\d.*\d)(?=.*[A-Z])[A-Z\d -]{5,10}")
_MOST_WARNINGS = 5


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
        return next((entry._replace(match="near") for listed, entry in entries.items() if is_near(listed, key)), None)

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
    warnings = []
    for row in read_table(path, _COLUMNS, required=["plate"], bare=["plate", "label"]):
        typed, label = _plate_and_label(row)
        if fault := _fault(typed):
            warnings.append(f"{path}:{row.line}: {fault}; the row is left out")
            continue
        if doubt := _doubt(typed, row.cells["label"]):
            warnings.append(f"{path}:{row.line}: {doubt}")
        entries.setdefault(plate_key(typed), WatchMatch(normalise(typed), label))
    if not entries:
        logger.warning("%s: it lists no plate", path)
    for warning in warnings[:_MOST_WARNINGS]:
        logger.warning("%s", warning)
    if len(warnings) > _MOST_WARNINGS:
        logger.warning("%s: %d more rows are doubtful", path, len(warnings) - _MOST_WARNINGS)
    return entries


def _plate_and_label(row: Row) -> tuple[str, str]:
    typed, _, remark = row.cells["plate"].partition("#")
    labels = (cell for column, cell in row.cells.items() if cell and column != "plate")
    return typed.strip(), next(labels, remark.strip())


def _fault(typed: str) -> str | None:
    if became_a_number(typed):
        return f"a spreadsheet has turned the plate into the number {typed}"
    if "*" in typed or FOREIGN in normalise(typed):
        return f"{typed} has a wildcard, and a watch list takes whole plates"
    return None if normalise(typed) else "there is no plate"


def _doubt(typed: str, label: str) -> str | None:
    """Spaces are part of plates, so these rows cannot be told from right ones; but they would never match."""
    if typed.isascii() and (len(normalise(typed)) > _LONGEST_LATIN_PLATE or _NAME_AFTER_PLATE.search(typed)):
        return f"all of {typed!r} is taken as a plate; put a comma before a name, and # before a comment"
    if _LIKE_A_PLATE.fullmatch(label):
        return f"{label!r} is taken as the label of {typed!r}; start a line with each plate, or add a header"
    return None
