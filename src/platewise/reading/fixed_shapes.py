"""One session for each shape of input: on an NVIDIA GPU, a session takes far longer to change shape than to run."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from onnxruntime import InferenceSession

from platewise.reading.batching import Outputs, Pixels

BATCHES = (1, 4, 16, 64)
MOST_SESSIONS = 48


class FixedShapes:
    """Fills each batch up to one of a few sizes. It is for one caller at a time."""

    def __init__(self, open_for: Callable[[tuple[int, ...]], InferenceSession]) -> None:
        self._session_for = lru_cache(MOST_SESSIONS)(open_for)

    def __call__(self, pixels: Pixels) -> Outputs:
        parts = [self._run(pixels[start : start + BATCHES[-1]]) for start in range(0, len(pixels), BATCHES[-1])]
        return parts[0] if len(parts) == 1 else [np.concatenate(output) for output in zip(*parts, strict=True)]

    def _run(self, pixels: Pixels) -> Outputs:
        filled = np.zeros((next(size for size in BATCHES if size >= len(pixels)), *pixels.shape[1:]), np.uint8)
        filled[: len(pixels)] = pixels
        return [output[: len(pixels)] for output in self._session_for(filled.shape).run(None, {"pixels": filled})]
