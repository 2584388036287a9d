"""Joining the calls of several threads into one, since an accelerator takes little longer for many pictures."""

import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Outputs = list[NDArray[np.float32]]


class Batcher:
    """Calls that arrive while the network is busy go together in its next run. None waits for others to arrive."""

    def __init__(self, run: Callable[[Pixels], Outputs]) -> None:
        self._run = run
        self._waiting: dict[tuple[int, ...], list[tuple[Pixels, Future[Outputs]]]] = defaultdict(list)
        self._list_lock, self._turn = threading.Lock(), threading.Lock()

    def __call__(self, pixels: Pixels) -> Outputs:
        result: Future[Outputs] = Future()
        with self._list_lock:
            self._waiting[pixels.shape[1:]].append((pixels, result))
        with self._turn:
            if not result.done():
                with self._list_lock:
                    calls = self._waiting.pop(pixels.shape[1:])
                self._answer(calls)
        return result.result()

    def _answer(self, calls: list[tuple[Pixels, Future[Outputs]]]) -> None:
        try:
            outputs = self._run(np.concatenate([pixels for pixels, _ in calls]))
        except BaseException as error:  # or the other callers would wait for ever
            for _, result in calls:
                result.set_exception(error)
            return
        start = 0
        for pixels, result in calls:
            result.set_result([output[start : start + len(pixels)] for output in outputs])
            start += len(pixels)
