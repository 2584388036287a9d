"""Keeping the worker in a process of its own, so that a file that crashes a decoder costs only its own row."""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import islice
from typing import Any

from platewise.archive.rows import Row, as_text, photo_row, video_row
from platewise.archive.sources import is_video
from platewise.archive.worker import MODEL_ROLES, Settings, Worker
from platewise.errors import PlatewiseError
from platewise.reading.workers import cores, in_batches

_SUSPECT_BATCHES_PER_THREAD = 8  # more than a worker has in hand at a time
_PLACES_PER_REQUEST = 10_000


@contextmanager
def started_worker(settings: Settings) -> Iterator["Worker | IsolatedWorker"]:
    if all(isinstance(settings.reading.get(role, ""), str | os.PathLike) for role in MODEL_ROLES):
        with closing(IsolatedWorker(settings)) as worker:
            yield worker
    else:  # the caller's own objects exist only in this process
        yield Worker(settings)


class _Crash(Exception):
    """The process has died, in the way that the message says."""


class IsolatedWorker:
    """Not multiprocessing's kind of process, which would run the caller's script again."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        threads = settings.reading.get("threads", cores())
        self._most_suspects = _SUSPECT_BATCHES_PER_THREAD * threads * settings.photos_per_batch
        self._start()

    def rows(self, places: Sequence[str]) -> Iterator[Row]:
        """As `Worker.rows`."""
        for request in in_batches(sorted(places, key=is_video), _PLACES_PER_REQUEST):
            waiting = {as_text(place): place for place in request}
            while waiting:
                try:
                    for row in self._read(list(waiting.values())):
                        del waiting[row["source"]]
                        yield row
                except _Crash:
                    self._start()
                    yield from self._one_by_one(waiting)

    def close(self) -> None:
        with suppress(OSError), self._process:  # a request may be left in the pipe
            self._process.kill()

    def _one_by_one(self, waiting: dict[str, str]) -> Iterator[Row]:
        """Several files were in hand, or the process was killed from outside: only one that does it alone is blamed."""
        for name in list(islice(waiting, self._most_suspects)):
            place = waiting.pop(name)
            try:
                yield from self._read([place])
            except _Crash as crash:
                error = f"{place}: reading it crashed the process ({crash})"
                yield (video_row if is_video(place) else photo_row)(place, error=error)
                self._start()
                return

    def _start(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "platewise.archive.worker_process"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            process_group=0,  # Ctrl-C is for this process to act on
        )
        try:
            self._send(self._settings)
            self._receive()
        except _Crash as crash:
            raise PlatewiseError(f"the reading process crashed before its first file ({crash})") from None
        except BaseException:
            self.close()
            raise

    def _read(self, places: list[str]) -> Iterator[Row]:
        self._send(places)
        for _ in places:
            yield self._receive()

    def _send(self, request: object) -> None:
        assert self._process.stdin
        with suppress(OSError):  # if it has died, `_receive` finds out
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()

    def _receive(self) -> Any:
        assert self._process.stdout
        try:
            answer = pickle.load(self._process.stdout)
        except (EOFError, pickle.UnpicklingError):
            code = self._process.wait()
            self.close()
            raise _Crash(signal.strsignal(-code) if code < 0 else f"exit code {code}") from None
        if isinstance(answer, Exception):
            raise answer
        return answer
