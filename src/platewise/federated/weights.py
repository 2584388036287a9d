"""What a model folder stores of a network, as one vector that can be subtracted, clipped and summed."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from platewise.federated.errors import RoundError
from platewise.networks.storing import Adapted

Vector = NDArray[np.float64]

LARGEST_CHANGE = 64.0
"""Of any one number in a round. Training stays far below it."""
SMALLEST_VARIANCE = 1e-6


def stored_tensors(network: nn.Module) -> dict[str, Tensor]:
    """The network's own tensors, not copies."""
    state = network.state_dict()
    return {name: state[name] for name in sorted(network.adapted_state() if isinstance(network, Adapted) else state)}


def base_fingerprint(network: nn.Module) -> list[float]:
    """Tells apart the pretrained networks under an adapter. Unlike a hash, it survives another machine's rounding."""
    stored = stored_tensors(network)
    return [float(weight.detach().norm()) for name, weight in sorted(network.named_parameters()) if name not in stored]


def to_vector(network: nn.Module) -> Vector:
    """Batch norm's variances go in as logarithms, so that no noise can make them negative."""
    parts = [
        tensor.clamp(min=SMALLEST_VARIANCE).double().log() if _is_variance(name) else tensor.double()
        for name, tensor in _floats(network).items()
    ]
    return torch.cat([part.flatten() for part in parts]).cpu().numpy()


def load_vector(network: nn.Module, vector: Vector) -> None:
    tensors = _floats(network)
    parts = torch.tensor(vector).split([tensor.numel() for tensor in tensors.values()])
    for (name, tensor), part in zip(tensors.items(), parts, strict=True):
        tensor.copy_((part.exp() if _is_variance(name) else part).view(tensor.shape))


def learnt_places(network: nn.Module) -> NDArray[np.bool_]:
    """Where in the vector a network that is ready for training can change."""
    names = {name for name, weight in network.named_parameters(remove_duplicate=False) if weight.requires_grad}
    for prefix, module in network.named_modules():
        if module.training:
            names |= {f"{prefix}.running_mean", f"{prefix}.running_var"}
    return np.concatenate([np.full(tensor.numel(), name in names) for name, tensor in _floats(network).items()])


def check_update(update: Vector, size: int) -> None:
    if update.shape != (size,) or update.dtype.kind != "f":
        raise RoundError("the update has the wrong shape")
    if not np.isfinite(update).all():
        raise RoundError("the update holds NaN or infinity")
    if np.abs(update).max() > LARGEST_CHANGE:
        raise RoundError("the update is too large to come from training")


def _floats(network: nn.Module) -> dict[str, Tensor]:
    return {name: tensor for name, tensor in stored_tensors(network).items() if tensor.is_floating_point()}


def _is_variance(name: str) -> bool:
    return name.endswith("running_var")
