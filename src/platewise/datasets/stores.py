"""The files of a data set, in a folder or a zip archive."""

import os
import posixpath
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO, NamedTuple, Self
from zipfile import BadZipFile, ZipFile, ZipInfo

from platewise.errors import DataError

_MAX_FILE_BYTES = 1 << 30
# What zipfile raises for a damaged, encrypted or oddly packed archive.
_ZIP_ERRORS = (BadZipFile, zlib.error, EOFError, RuntimeError, NotImplementedError)


class _Archive(NamedTuple):
    file: ZipFile
    members: dict[str, ZipInfo]


@dataclass(frozen=True, slots=True)
class Store:
    """Holds no open file, so it can be pickled, and used from any thread or worker process."""

    path: Path
    archive_stamp: int | None = None
    """When the archive was written; None for a folder."""

    @classmethod
    def at(cls, path: str | Path) -> Self:
        path = Path(path).resolve()
        if path.is_dir():
            return cls(path)
        store = cls(path, path.stat().st_mtime_ns)
        with store._named_errors(""):
            store._archive()
        return store

    def names(self) -> list[str]:
        """Every file that is not hidden, with `/` between folders."""
        if self.archive_stamp is None:
            return sorted(_walk(self.path, "", frozenset()))
        return sorted(name for name in self._archive().members if not any(map(_hidden, name.split("/"))))

    def has(self, name: str) -> bool:
        if self.archive_stamp is None:
            # Unlike pathlib's, this is False for a name that is too long, and it is quicker.
            return os.path.isfile(os.path.join(self.path, name))  # noqa: PTH113, PTH118
        return name in self._archive().members

    def read(self, name: str) -> bytes:
        with self.open(name) as file:
            return file.read()

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        with self._named_errors(name):
            archive = None if self.archive_stamp is None else self._archive()
            size = archive.members[name].file_size if archive else (self.path / name).stat().st_size
            if size > _MAX_FILE_BYTES:
                raise DataError(f"{self.describe(name)}: larger than {_MAX_FILE_BYTES >> 30} GB, the limit for a file")
            with archive.file.open(archive.members[name]) if archive else (self.path / name).open("rb") as file:
                yield file

    def describe(self, name: str) -> str:
        """A file's place, for messages: relative to the working folder if it is inside it."""
        return posixpath.normpath(posixpath.join(self.path.as_posix(), name)).removeprefix(f"{Path.cwd().as_posix()}/")

    def _archive(self) -> _Archive:
        return _open_archive(self.path, self.archive_stamp, os.getpid())

    @contextmanager
    def _named_errors(self, name: str) -> Iterator[None]:
        try:
            yield
        except KeyError:
            raise DataError(f"{self.describe(name)}: No such file in the archive") from None
        except OSError as error:
            raise DataError(f"{self.describe(name)}: {error.strerror or error}") from None
        except UnicodeDecodeError:
            raise DataError(f"{self.describe(name)}: its file names are not UTF-8; unpack it first") from None
        except _ZIP_ERRORS as error:
            raise DataError(f"{self.describe(name)}: cannot be unpacked ({error})") from None


@lru_cache(maxsize=64)
def _open_archive(path: Path, stamp: int | None, process_id: int) -> _Archive:
    """One handle per process: ZipFile locks it against threads, but a forked child would share its position."""
    file = ZipFile(path, metadata_encoding="utf-8")  # names can hold texts, and the default would garble them
    members = {member.filename.replace("\\", "/").removeprefix("./"): member for member in file.infolist()}
    return _Archive(file, {name: member for name, member in members.items() if name and not name.endswith("/")})


def _walk(folder: Path, prefix: str, above: frozenset[Path]) -> Iterator[str]:
    """Data sets are often put together from links, so those are followed, except round a loop."""
    real = folder.resolve()
    if real in above:
        return
    with os.scandir(folder) as scan:
        entries = [entry for entry in scan if not _hidden(entry.name)]
    for entry in entries:
        if entry.is_dir():
            yield from _walk(Path(entry.path), f"{prefix}{entry.name}/", above | {real})
        elif entry.is_file():
            yield prefix + entry.name


def _hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"
