"""What the training loop asks of a model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.optim import Optimizer

from platewise.training.optimisers import muon_with_adamw
from platewise.training.schedule import rate_factor

Arrays = dict[str, NDArray[Any]]
Batch = dict[str, Tensor]
Figures = dict[str, float]
Forward = Callable[..., Any]


class Recipe(ABC):
    """One model's data, loss and validation. The loop trains those parameters of `network` that need gradients."""

    network: nn.Module
    draw_batch: Callable[[np.random.Generator], Arrays]
    """Runs in loader processes, so it must be picklable, and must take all its randomness from the generator."""
    batches_per_epoch: float
    learning_rate: float
    """At the peak of the schedule."""
    tolerances: Mapping[str, float] = {}
    """How far each named figure of `validate` may fall below the starting model's before the weights are refused."""

    @abstractmethod
    def losses(self, forward: Forward, batch: Batch, average: nn.Module) -> dict[str, Tensor]:
        """Named terms, whose sum is minimised. `forward` runs the network; `average` is its moving average."""

    def validate(self, network: nn.Module) -> Figures:
        """Figures from 0 to 1 on held-out data, higher being better."""
        return {}

    def optimisers(self) -> list[Optimizer]:
        """The loop sets their learning rates before each step, times a parameter group's "haste" if it has one."""
        return muon_with_adamw(self.network)

    def rate_factor(self, step: int, progress: float) -> float:
        """The share of `learning_rate` to use at this point of the run."""
        return rate_factor(step, progress)

    def prepare(self) -> None:
        """Called once, when the network is on its device and before the first step."""
        self.network.train()


def freeze_statistics(network: nn.Module) -> None:
    """Keep batch norm's statistics: small batches of one kind of plate would bend them away from all other kinds."""
    for module in network.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.eval()
