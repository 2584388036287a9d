"""The data set that labelling writes: copies of the pictures, and a line of labels for each as soon as it is done."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from filelock import FileLock, Timeout

from platewise.datasets.converting import plain_path
from platewise.datasets.formats.jsonl import FILE_NAME, write_labels
from platewise.datasets.sample import Sample
from platewise.datasets.stores import Store
from platewise.errors import DataError, OptionError
from platewise.writing import earlier_settings, write_atomically

FORMAT_VERSION = 1
SETTINGS_FILE = "labelling.json"


def labels_lock(folder: Path) -> FileLock:
    """Held for each change, so that a person can check labels while more are being made."""
    return FileLock(folder / ".lock")


class LabelFolder:
    def __init__(self, folder: Path, settings: Mapping[str, Any]) -> None:
        """`settings` are the models and options, which must be the same in every sitting."""
        self.folder, self._labels = folder, folder / FILE_NAME
        self._settings = json.loads(json.dumps(settings))
        self._done: set[str] = set()

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Hold the folder, which must be new, empty or labelled with the same settings."""
        self._refuse_if_foreign()
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            running = FileLock(self.folder / ".running", blocking=False).acquire()
        except Timeout:
            raise OptionError(f"{self.folder}: another process is labelling into this folder") from None
        with running:
            with labels_lock(self.folder):
                self._done = self._finished_pictures()
            yield

    def has(self, sample: Sample) -> bool:
        """Raises ImageError."""
        return self._name_of(sample, sample.read_bytes()) in self._done

    def add(self, sample: Sample) -> None:
        """Raises ImageError."""
        content = sample.read_bytes()
        name = self._name_of(sample, content)
        if name in self._done:  # the same picture, in two of the data sets
            return
        with labels_lock(self.folder):
            # The folder is marked only now, so that a run which failed on its models does not block the mended one.
            if not (self.folder / SETTINGS_FILE).exists():
                settings = json.dumps({"format": FORMAT_VERSION, **self._settings}, indent=2)
                write_atomically(self.folder / SETTINGS_FILE, settings.encode())
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self.folder / name, content)
            write_labels(self._labels, [replace(sample, store=Store.at(self.folder), image=name)], append=True)
        self._done.add(name)

    def _name_of(self, sample: Sample, content: bytes) -> str:
        """Its own path, unless another picture has that."""
        name = PurePosixPath(*plain_path(sample.image))
        if (self.folder / name).exists() and (self.folder / name).read_bytes() != content:
            name = name.with_stem(f"{name.stem}-{hashlib.sha256(content).hexdigest()[:12]}")
        return str(name)

    def _finished_pictures(self) -> set[str]:
        lines = self._labels.read_bytes().splitlines(keepends=True) if self._labels.exists() else []
        names = set()
        for number, line in enumerate(lines, 1):
            try:
                if (text := line.decode("utf-8-sig").strip()) and not text.startswith("#"):
                    names.add(json.loads(text)["image"])
            except (ValueError, LookupError, TypeError) as error:
                if line.rstrip(b" \t").endswith((b"\n", b"\r", b"}")):  # a whole line: a person's slip
                    raise DataError(f"{self._labels}:{number}: this label is malformed; mend or remove it") from error
                write_atomically(self._labels, b"".join(lines[:-1]))  # cut off by a crash
        return names

    def _refuse_if_foreign(self) -> None:
        if (earlier := earlier_settings(self.folder / SETTINGS_FILE, FORMAT_VERSION)) is None:
            return
        if changed := sorted(
            name for name in earlier | self._settings if earlier.get(name) != self._settings.get(name)
        ):
            raise OptionError(
                f"{self.folder}: this folder was labelled with another {' and '.join(changed)} (see its "
                f"{SETTINGS_FILE}); repeat that command to resume it, or name a new folder with --out"
            )
