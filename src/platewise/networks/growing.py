"""Making room in a reader for new characters."""

import torch
from torch import nn


def with_more_classes(old: nn.Linear, classes: int) -> nn.Linear:
    """Add classes after the known ones. They start out unlikely, so that reading stays as it was."""
    new = nn.Linear(old.in_features, classes, device=old.weight.device)
    with torch.no_grad():
        new.weight.mul_(0.1).add_(old.weight[1:].mean(0))
        new.bias.fill_(float(old.bias.min()))
        new.weight[: old.out_features] = old.weight
        new.bias[: old.out_features] = old.bias
    return new
