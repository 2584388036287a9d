"""Muon for a network's inner matrices, and AdamW for the rest."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import AdamW, Optimizer

WEIGHT_DECAY = 0.05
MOMENTUM = 0.95
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
NEWTON_SCHULZ_STEPS = 5
ADAMW_UPDATE_RMS = 0.2
THINNEST_MATRIX = 9  # stems, depthwise filters and narrow heads are not mixing matrices


def muon_with_adamw(network: nn.Module, head: nn.Module | None = None, head_haste: float = 1) -> list[Optimizer]:
    """The rows of `head` stand for separate classes, so it goes to AdamW, at `head_haste` times the others' rate."""
    in_head = dict.fromkeys(head.parameters() if head else ())
    matrices, filters, vectors = [], [], []
    for weight in network.parameters():
        if not weight.requires_grad or weight in in_head:
            continue
        if weight.ndim < 2:
            vectors.append(weight)
        elif min(weight.shape[:2]) < THINNEST_MATRIX:
            filters.append(weight)
        else:
            matrices.append(weight)
    groups: list[dict[str, Any]] = [
        {"params": filters},
        {"params": vectors, "weight_decay": 0.0},
        {"params": list(in_head), "haste": head_haste, "weight_decay": WEIGHT_DECAY / head_haste},
    ]
    adamw = AdamW(groups, betas=(0.9, 0.98), weight_decay=WEIGHT_DECAY, fused=True)
    return [Muon(matrices), adamw] if matrices else [adamw]


class Muon(Optimizer):
    """Nesterov momentum, orthogonalised and scaled to the size of AdamW's updates, so that one rate serves both.

    PyTorch's own Muon takes no convolutions, and works in bfloat16, which most CPUs only emulate.
    """

    def __init__(self, matrices: Iterable[Tensor]) -> None:
        by_shape = defaultdict(list)  # matrices of one shape are orthogonalised as one batch
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        super().__init__([{"params": alike} for alike in by_shape.values()], {"lr": 0.0})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            weights, rate = group["params"], group["lr"]
            gradients = torch.stack([weight.grad for weight in weights]).flatten(2)
            momentum = self.state[weights[0]].setdefault("momentum", torch.zeros_like(gradients))
            momentum.lerp_(gradients, 1 - MOMENTUM)
            updates = orthogonalise(gradients.lerp(momentum, MOMENTUM))
            scale = ADAMW_UPDATE_RMS * max(updates.shape[1:]) ** 0.5
            torch._foreach_mul_(weights, 1 - rate * WEIGHT_DECAY)
            torch._foreach_add_(weights, updates.reshape(-1, *weights[0].shape).unbind(), alpha=-rate * scale)


def orthogonalise(matrices: Tensor) -> Tensor:
    """Bring the singular values of each matrix in a batch close to 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalise(matrices.mT).mT
    linear, cubic, quintic = NEWTON_SCHULZ
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    x = x.bfloat16() if x.is_cuda else x
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic), x, beta=linear)
    return x.to(matrices.dtype)
