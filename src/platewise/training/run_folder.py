"""The folder that a run writes to, and resumes from."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from safetensors import SafetensorError, safe_open

from platewise.errors import DataError, OptionError
from platewise.training.curves import curves_csv, curves_svg
from platewise.training.loop import Journal
from platewise.training.state import Record
from platewise.writing import earlier_settings, write_atomically

FORMAT_VERSION = 1
RUN_FILE, CHECKPOINT_FILE = "run.json", "checkpoint.safetensors"


class RunFolder(Journal):
    def __init__(self, folder: Path, identity: dict[str, Any], show: Callable[[Record], None]) -> None:
        self.folder, self._show = folder, show
        self._identity = json.loads(json.dumps(identity))  # as it will read when it comes back

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Hold the folder, which must be new, empty or this same run's."""
        self._refuse_if_foreign()
        self.folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.folder / ".lock", blocking=False)
        try:
            lock.acquire()
        except Timeout:
            raise OptionError(f"{self.folder}: another process is training into this folder") from None
        try:
            yield
        finally:
            lock.release()

    def last_checkpoint(self) -> bytes | None:
        path = self.folder / CHECKPOINT_FILE
        if not path.exists():
            return None
        try:
            safe_open(path, "pt")
        except SafetensorError as error:
            raise DataError(f"{path}: the checkpoint is damaged ({error}); delete it to start again") from error
        return path.read_bytes()

    def save(self, checkpoint: bytes, record: Record) -> None:
        # The folder is marked only now, so that a run which failed on its data does not block the mended one.
        self.write(RUN_FILE, json.dumps({"format": FORMAT_VERSION, **self._identity}, indent=2).encode())
        self.write(CHECKPOINT_FILE, checkpoint)
        self.write("curves.csv", curves_csv(record.history).encode())
        self.write("curves.svg", curves_svg(record.history).encode())

    def show(self, record: Record) -> None:
        self._show(record)

    def write(self, name: str, content: bytes) -> None:
        write_atomically(self.folder / name, content)

    def _refuse_if_foreign(self) -> None:
        if (earlier := earlier_settings(self.folder / RUN_FILE, FORMAT_VERSION)) is None:
            return
        if changed := [name.replace("_", " ") for name, value in self._identity.items() if earlier.get(name) != value]:
            raise OptionError(
                f"{self.folder}: this folder holds another run, which differs in {', '.join(changed)} "
                f"(see its {RUN_FILE}); repeat that command to resume it, or name a new folder with --out"
            )
