"""A stream of batches that depends on the seed, the process and the step alone, so that it resumes exactly."""

import itertools
from collections import deque
from collections.abc import Callable, Generator

import cv2
import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from platewise.training.cluster import Cluster
from platewise.training.recipe import Arrays, Batch

STEPS_BETWEEN_ECHOES = 16


class _Batches(Dataset[Arrays]):
    def __init__(self, draw: Callable[[np.random.Generator], Arrays], seed: int, rank: int) -> None:
        self.draw, self.seed, self.rank = draw, seed, rank

    def __getitem__(self, step: int) -> Arrays:
        return self.draw(np.random.default_rng([self.seed, self.rank, step]))


def stream_batches(
    draw: Callable[[np.random.Generator], Arrays], cluster: Cluster, seed: int, first_step: int, workers: int, echo: int
) -> Generator[Batch]:
    """With an `echo` over 1 each batch is used that often, some steps apart: CPUs draw slower than a GPU learns."""
    if workers:
        cv2.setNumThreads(0)  # a forked worker would wait for ever on OpenCV's thread pool
    loader = DataLoader(
        _Batches(draw, seed, cluster.rank),
        batch_size=None,
        sampler=itertools.count(first_step, echo),
        num_workers=workers,
        pin_memory=cluster.device.type == "cuda",
    )
    recent: deque[Batch] = deque(maxlen=1 + (echo - 1) * STEPS_BETWEEN_ECHOES)
    for batch in loader:
        recent.appendleft({name: part.to(cluster.device, non_blocking=True) for name, part in batch.items()})
        for repeat in range(echo):
            yield recent[repeat * STEPS_BETWEEN_ECHOES % len(recent)]


def as_pixels(images: torch.Tensor) -> torch.Tensor:
    """Bytes in NHWC, as batches carry them, to the float NCHW that networks take (channels last in memory)."""
    return images.permute(0, 3, 1, 2).float()
