"""The far end of `IsolatedWorker`. It takes the settings, then lists of places, and answers with rows or errors."""

import os
import pickle
import signal
import sys
import threading
import warnings
from queue import SimpleQueue
from typing import Any, BinaryIO

from platewise.archive.worker import Worker


def _serve(requests: SimpleQueue[Any], answers: BinaryIO) -> None:
    def answer(message: object) -> None:
        try:
            answers.write(pickle.dumps(message))
            answers.flush()
        except OSError:
            os._exit(0)

    try:
        worker = Worker(requests.get())
        answer("ready")
        while True:
            for row in worker.rows(requests.get()):
                answer(row)
    except Exception as error:
        answer(error)
        threading.Event().wait()  # for the parent to end this process, whose threads may still be decoding


def _listen(requests: SimpleQueue[Any]) -> None:
    """The pipe closes however the parent dies, and this process then ends, even in the midst of a video."""
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def _main() -> None:
    # A scheduler signals all processes of a job, and that must not pass for a crash.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    warnings.filterwarnings("ignore", module="PIL")
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not get between the rows
    requests: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    _serve(requests, answers)


if __name__ == "__main__":
    _main()
