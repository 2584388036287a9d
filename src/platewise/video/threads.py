"""Threads that work in FFmpeg, and so must be over before Python shuts down.

While FFmpeg waits for a camera it calls into Python ten times a second, which crashes a process that is exiting.
"""

import atexit
import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.05
_UNREMARKED_SECONDS = 1.0


class VideoThread(threading.Thread):
    """`hurry` tells `work` to end. It is a daemon, as Python would wait for any other thread without telling it."""

    def __init__(self, work: Callable[[], None], hurry: Callable[[], None], name: str) -> None:
        super().__init__(target=work, name=name, daemon=True)
        self.hurry = hurry


def end_threads(threads: Sequence[VideoThread], remark: str | None = None) -> None:
    """`remark` is logged if it takes long."""
    began = time.monotonic()
    while alive := [thread for thread in threads if thread.is_alive()]:
        for thread in alive:
            thread.hurry()
        alive[0].join(_POLL_SECONDS)
        if remark and time.monotonic() - began > _UNREMARKED_SECONDS:
            log.warning("%s", remark)
            remark = None


@atexit.register
def _end_all() -> None:
    threads = [thread for thread in threading.enumerate() if isinstance(thread, VideoThread)]
    with suppress(KeyboardInterrupt):
        end_threads(threads, "waiting for a camera's connection to time out; Ctrl-C skips this")
