"""A moving average of a network's weights, which reads better than the last step's."""

import copy

import torch
from torch import Tensor, nn

LONGEST_MEMORY_STEPS = 500
MEMORY_SHARE = 0.1


def changing_tensors(network: nn.Module) -> dict[str, Tensor]:
    """What training can change: all but the frozen parameters, which in an adapted model are nearly everything."""
    frozen = {name for name, weight in network.named_parameters(remove_duplicate=False) if not weight.requires_grad}
    return {name: tensor for name, tensor in network.state_dict().items() if name not in frozen}


def twin(network: nn.Module) -> nn.Module:
    """A copy in evaluation mode that shares the frozen parameters."""
    frozen = {id(weight): weight for weight in network.parameters() if not weight.requires_grad}
    copied = copy.deepcopy(network, frozen).eval()
    for module in copied.modules():
        if isinstance(module, nn.LSTM):
            module.flatten_parameters()  # cuDNN wants them in one block, which copying splits
    return copied


class MovingAverage:
    def __init__(self, network: nn.Module) -> None:
        self.network = twin(network)
        self._live, self._kept = (
            [tensor for tensor in changing_tensors(each).values() if tensor.is_floating_point()]
            for each in (network, self.network)
        )

    def update(self, step: int) -> None:
        """Remember about the last tenth of the steps, so that a short run is not held back by its start."""
        memory = min(LONGEST_MEMORY_STEPS, 1 + step * MEMORY_SHARE)
        torch._foreach_lerp_(self._kept, self._live, 1 / memory)
