"""Refining masks by giving them, or points from them, back to the decoder."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor

from platewise.networks.samlp import MASK_STRIDE, NO_POINT, NO_PROMPT, OFF_PLATE, ON_PLATE, Prompt, SamLP, best_masks

PROMPT_TYPES = ("none", "point", "mask", "both")

PointPicker = Callable[[Tensor], Prompt]
"""From the logits of masks (N, height, width) to a point on a plate and one off it."""


def detection_prompts(design: Mapping[str, Any]) -> str:
    """The paper trains with points and masks, and then finds masks alone best. Its first stage takes no prompt."""
    if design["prompts"] != "paper":
        return str(design["prompts"])
    return "mask" if design["promptable"] else "none"


def refine(network: SamLP, embeddings: Tensor, prompts: str, times: int, pick: PointPicker) -> tuple[Tensor, Tensor]:
    """The loop of the paper's Algorithm 1. Gives the last pass's logits and predicted IoUs, and only its gradients."""
    prompt = NO_PROMPT
    with torch.no_grad():
        for _ in range(0 if prompts == "none" else times):
            best = best_masks(*network.decode(embeddings, prompt))
            prompt = NO_PROMPT if prompts == "mask" else pick(best)
            if prompts != "point":
                prompt = prompt._replace(masks=best)
    return network.decode(embeddings, prompt)


def surest_points(logits: Tensor) -> Prompt:
    """Without labels, points can only come from the mask itself."""
    return _peaks(torch.stack([logits, -logits], 1))


def correcting_points(logits: Tensor, *, wanted: Tensor, judged: Tensor) -> Prompt:
    """A random point on what the masks miss, and one on what they wrongly cover."""
    found, plate = logits > 0, wanted > 0.5
    errors = torch.stack([plate & ~found, found & ~plate & (judged > 0)], 1)
    return _peaks(errors * (1 - torch.rand(errors.shape, device=errors.device)))


def _peaks(heights: Tensor) -> Prompt:
    """The highest places in maps (N, 2, height, width) for on and off a plate. A map with nothing above 0 has none."""
    peaks, places = heights.flatten(2).max(2)
    width = heights.shape[3]
    centres = (torch.stack([places % width, places // width], 2) + 0.5) * MASK_STRIDE
    return Prompt(centres, torch.where(peaks > 0, places.new_tensor([ON_PLATE, OFF_PLATE]), NO_POINT))
