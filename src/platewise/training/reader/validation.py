"""Checking the reader on held-out real plates, and on synthetic ones that stand for the rest of the world."""

from collections.abc import Callable, Sequence
from itertools import cycle, islice

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from platewise.training.batches import as_pixels
from platewise.training.reader.batches import Example, Labelled, ReaderBatches, stacked
from platewise.training.reader.targets import TARGET_LENGTH, greedy_targets, without_break
from platewise.training.recipe import Arrays, Figures

MOST_HELD_OUT = 1000
FEWEST_DAMAGED = 128  # a handful of held-out plates is seen many times over, or the figure would be mostly chance
SYNTHETIC_CROPS = 256
CROPS_AT_ONCE = 16

Read = Callable[[nn.Module, Tensor], Tensor]
"""From a network and uint8 crops (N, H, W, 3) to their texts' classes (N, any length), with blanks anywhere."""


def read_rows(network: nn.Module, crops: Tensor) -> Tensor:
    return greedy_targets(network(as_pixels(crops))[0])


class ReaderValidation:
    """Its crops are the same at every check, so that a change in a figure is a change in the network."""

    def __init__(
        self, held_out: Sequence[Labelled], batches: ReaderBatches, rng: np.random.Generator, read: Read = read_rows
    ) -> None:
        self._read = read
        plates = [held_out[index] for index in rng.permutation(len(held_out))[:MOST_HELD_OUT]]
        repeated = islice(cycle(plates), max(FEWEST_DAMAGED, len(plates)))
        sets = {
            "held_out": [Example(batches.cropper.plain(plate.image, rng), plate.target) for plate in plates],
            "damaged": [batches.real(plate, rng) for plate in repeated],
            "synthetic": [batches.synthetic(rng) for _ in range(SYNTHETIC_CROPS if batches.counts[0] else 0)],
        }
        self._sets = {name: stacked(examples) for name, examples in sets.items() if examples}

    def __call__(self, network: nn.Module) -> Figures:
        return {f"{name}_accuracy": self._accuracy(network, examples) for name, examples in self._sets.items()}

    def _accuracy(self, network: nn.Module, examples: Arrays) -> float:
        device = next(network.parameters()).device
        parts = torch.from_numpy(examples["crops"]).split(CROPS_AT_ONCE)
        texts = [without_break(self._read(network, part.to(device))) for part in parts]
        read = torch.cat([F.pad(text, (0, TARGET_LENGTH - text.shape[1])) for text in texts]).cpu()
        return float((read == without_break(torch.from_numpy(examples["targets"]))).all(1).float().mean())
