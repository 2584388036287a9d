"""The SQLite file that holds the event log and the outbox."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Self

from platewise.errors import DataError

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"PLAT")

_SCHEMA = """
CREATE TABLE events (
    number    INTEGER PRIMARY KEY,
    id        TEXT NOT NULL UNIQUE,
    revision  INTEGER NOT NULL,  -- the value of `clock` when the row last changed
    types     INTEGER NOT NULL,  -- the messages that have come: 1 for seen, plus 2 for ended
    first_ms  INTEGER NOT NULL,
    last_ms   INTEGER NOT NULL,
    source    TEXT NOT NULL,
    text      TEXT NOT NULL,
    key       TEXT NOT NULL,     -- the text with O as 0 and I as 1
    direction TEXT,
    listed    TEXT,              -- the key of the watch list entry that matched
    corrected_from TEXT,
    json      TEXT NOT NULL
);
CREATE INDEX events_by_time ON events (first_ms, number, key, source);
CREATE INDEX events_by_key ON events (key, first_ms);
CREATE INDEX events_by_source ON events (source, first_ms);
CREATE INDEX events_by_revision ON events (revision);
CREATE INDEX events_listed ON events (first_ms) WHERE listed IS NOT NULL;
CREATE TABLE crops (number INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE, jpeg BLOB NOT NULL);
CREATE TABLE key_blocks (block INTEGER PRIMARY KEY, keys TEXT NOT NULL);
CREATE TABLE spent_ids (id TEXT PRIMARY KEY, time_ms INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE clock (revision INTEGER NOT NULL);
INSERT INTO clock VALUES (0);
CREATE TABLE outbox (
    number    INTEGER PRIMARY KEY AUTOINCREMENT,
    receiver  TEXT NOT NULL,
    id        TEXT NOT NULL,
    key       TEXT,
    listed    TEXT,
    queued_ms INTEGER NOT NULL,
    due_ms    INTEGER NOT NULL DEFAULT 0,
    refusals  INTEGER NOT NULL DEFAULT 0,
    json      TEXT NOT NULL
);
CREATE INDEX outbox_in_order ON outbox (receiver, due_ms)
"""


def data_folder() -> Path:
    from platformdirs import user_data_path

    return user_data_path("platewise", appauthor=False)


def default_database() -> Path:
    """Holds the outbox, and the server's log, where the user names no log."""
    return data_folder() / "events.db"


def milliseconds(moment: datetime | None = None) -> int:
    """Since 1970, as the tables keep times; now by default."""
    return round((time.time() if moment is None else moment.timestamp()) * 1000)


class Database:
    """One connection, which threads take turns on. Any number of them, in any process, may share a file."""

    def __init__(self, path: str | Path, *, create: bool = False, patience_seconds: float = 30) -> None:
        self.path = Path(path)
        if self.path.is_dir():
            raise DataError(f"{path}: is a folder, not an event log")
        if create:
            self._create_private_file()
        elif not self.path.exists():
            raise DataError(f"{path}: no such event log")
        self._lock = threading.RLock()
        with self._errors_named():
            self._sql = sqlite3.connect(self.path, patience_seconds, isolation_level=None, check_same_thread=False)
        try:
            self._prepare(create, patience_seconds)
        except BaseException:
            self._sql.close()
            raise

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Statements that all see the same state of the file."""
        with self._transaction("BEGIN") as sql:
            yield sql

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """Changes that are on disk, all or none, when the block ends."""
        with self._transaction("BEGIN IMMEDIATE") as sql:
            yield sql

    def configure(self, pragma: str) -> None:
        with self._lock, self._errors_named():
            self._sql.execute(f"PRAGMA {pragma}")

    def scrub(self) -> None:
        """Leave no copy of a deleted row in the file or its journal."""
        with self._lock, self._errors_named():
            # Deleting overwrites a row, but not the copies that were left behind when its page was split.
            self._sql.execute("VACUUM")
            busy, _, _ = self._sql.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if busy:
            raise DataError(f"{self.path}: another program is reading it, so its journal keeps old rows; erase again")

    def close(self) -> None:
        with self._lock:
            self._sql.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        with self._lock, self._errors_named(), self._sql:
            self._sql.execute(begin)
            yield self._sql

    @contextmanager
    def _errors_named(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise DataError(f"{self.path}: {error}") from error

    def _create_private_file(self) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                self.path.touch(mode=0o600, exist_ok=False)  # plates are personal data
        except OSError as error:
            raise DataError(f"{self.path}: cannot create the event log: {error.strerror}") from error

    def _prepare(self, create: bool, patience_seconds: float) -> None:
        with self.reading() as sql:
            blank = _is_blank(sql)
        if blank and create:
            self._start_journal(patience_seconds)
            with self.writing() as sql:
                if _is_blank(sql):  # another process may have been quicker
                    for statement in _SCHEMA.split(";"):
                        sql.execute(statement)
                    sql.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                    sql.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        with self.reading() as sql:
            application, version = sql.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
        if application != APPLICATION_ID:
            raise DataError(f"{self.path}: not an event log of platewise")
        if version != FORMAT_VERSION:
            raise DataError(f"{self.path}: has format {version}, and this platewise reads {FORMAT_VERSION}; upgrade it")
        for pragma in ("foreign_keys = ON", "secure_delete = ON", "synchronous = FULL"):
            self.configure(pragma)

    def _start_journal(self, patience_seconds: float) -> None:
        """Switch to a write-ahead log: the one step in which SQLite does not wait for other connections."""
        deadline = time.monotonic() + patience_seconds
        while True:
            try:
                return self.configure("journal_mode = WAL")
            except DataError as error:
                if "locked" not in str(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)


def _is_blank(sql: sqlite3.Connection) -> bool:
    return sql.execute("SELECT 1 FROM sqlite_master").fetchone() is None
