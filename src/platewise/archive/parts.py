"""The folder of results. Its Parquet files are the only record of what is done, so no journal can disagree with them.

A part gets its name once it is whole, and one process writes them all: on a cluster, the workers only hand rows back.
"""

import json
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow.fs import FileSelector, FileType, copy_files

from platewise.archive.rows import SCHEMA, Row
from platewise.archive.storage import StorageError, is_remote, locate
from platewise.errors import DataError, OptionError
from platewise.results import new_id

FORMAT_VERSION = 1
# Readers of Parquet folders pass over names that start with an underscore or a dot.
MANIFEST = "_batch.json"
_DRAFT = ".draft-"
_PART = re.compile(r"part-(\d+)\.parquet")


class Parts:
    """Opening a folder takes it over: object storage has no locks, so an earlier run stops when it next would write."""

    def __init__(self, place: str, options: Mapping[str, str]) -> None:
        """`options` are those that shape the rows, which must be the same throughout the folder."""
        self._place, self._run = place, new_id()
        with self._storage_errors():
            self._files, self._path = locate(place)
            self._check(self._names(), options)
            if not is_remote(place):
                self._files.create_dir(self._path)
            manifest = {"format": FORMAT_VERSION, "options": options, "run": self._run}
            self._put(MANIFEST, json.dumps(manifest, indent=2).encode())
            names = self._names()  # again, now that no other run will add to them
            for draft in (name for name in names if name.startswith(_DRAFT)):
                self._files.delete_file(f"{self._path}/{draft}")
        self._numbers = sorted(int(part[1]) for part in map(_PART.fullmatch, names) if part)

    def outcomes(self) -> Iterator[tuple[str, bool]]:
        """Each source that has a row, and whether that is an error row."""
        for number in self._numbers:
            columns = self._read(number, ["source", "error"]).to_pydict()
            yield from zip(columns["source"], map(bool, columns["error"]), strict=True)

    def add(self, rows: Sequence[Row]) -> None:
        number = max(self._numbers, default=0) + 1
        self._write(number, pa.Table.from_pylist(rows, SCHEMA))
        self._numbers.append(number)

    def remove(self, sources: Collection[str]) -> None:
        for number in self._numbers:
            kept = [source not in sources for source in self._read(number, ["source"])["source"].to_pylist()]
            if not all(kept):
                self._write(number, self._read(number).filter(kept))

    def _check(self, names: Sequence[str], options: Mapping[str, str]) -> None:
        if MANIFEST not in names:
            if any(not name.startswith(".") for name in names):
                raise OptionError(f"{self._place}: it holds other files; name an empty or new folder for the results")
            return
        earlier = self._manifest()["options"]
        differing = sorted(name for name in {*earlier, *options} if earlier.get(name) != options.get(name))
        if differing and any(map(_PART.fullmatch, names)):
            settings = " and ".join(f"{name} {earlier.get(name, 'not set')}" for name in differing)
            raise OptionError(f"{self._place}: its rows were read with {settings}; use the same, or another folder")

    def _manifest(self) -> dict[str, Any]:
        name = f"{self._place}/{MANIFEST}"
        with self._files.open_input_file(f"{self._path}/{MANIFEST}") as file:
            content = file.read()
        try:
            fields = json.loads(content)
            if (version := fields["format"]) != FORMAT_VERSION:
                raise DataError(f"{name}: format {version!r} needs a newer platewise; this one reads {FORMAT_VERSION}")
            return {"options": dict(fields["options"]), "run": fields["run"]}
        except (ValueError, TypeError, KeyError) as error:
            raise DataError(f"{name}: not the description of a batch ({error})") from None

    def _names(self) -> list[str]:
        if self._files.get_file_info(self._path).type == FileType.File:
            raise OptionError(f"{self._place}: it is a file, and the results need a folder")
        return [info.base_name for info in self._files.get_file_info(FileSelector(self._path, allow_not_found=True))]

    def _read(self, number: int, columns: list[str] | None = None) -> pa.Table:
        name = _part_name(number)
        with self._storage_errors(), self._files.open_input_file(f"{self._path}/{name}") as file:
            try:
                return pq.ParquetFile(file).read(columns)
            except (OSError, pa.ArrowInvalid) as error:
                advice = "if it is damaged, delete it, and its sources are read again"
                raise DataError(f"{self._place}/{name}: cannot be read ({error}); {advice}") from None

    def _write(self, number: int, table: pa.Table) -> None:
        content = pa.BufferOutputStream()
        pq.write_table(table, content, compression="zstd")
        with self._storage_errors():
            if self._manifest()["run"] != self._run:
                raise DataError(f"{self._place}: a later run has taken this folder over, and does the rest")
            self._put(_part_name(number), content.getvalue().to_pybytes())

    def _put(self, name: str, content: bytes) -> None:
        if is_remote(self._place):
            # An object appears whole or not at all. But Ctrl-C between opening and writing one would leave it empty.
            with TemporaryDirectory(prefix="platewise-") as folder:
                (draft := Path(folder, name)).write_bytes(content)
                copy_files(str(draft), f"{self._path}/{name}", destination_filesystem=self._files)
        else:
            with (draft := Path(self._path, _DRAFT + self._run)).open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file)  # else a power cut could leave an empty file under the name
            draft.replace(Path(self._path, name))

    @contextmanager
    def _storage_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, pa.ArrowInvalid) as error:
            raise StorageError(f"{self._place}: {error}") from None


def _part_name(number: int) -> str:
    return f"part-{number:06}.parquet"
