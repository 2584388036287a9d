"""Which anchors answer for which plate."""

import math

import torch
from torch import Tensor

from platewise.networks.yolo import ANCHORS, STRIDES, cell_offsets
from platewise.training.detector.loss import assigned_losses
from platewise.training.recipe import Batch

MOST_SIZE_RATIO = 2.2  # between a plate and an anchor; most plates are then learnt on two maps
LEAST_REACH_TO_ANSWER, LEAST_REACH_TO_HELP = 0.8, 0.5


def anchor_losses(logits: Tensor, guesses: Tensor, batch: Batch) -> dict[str, Tensor]:
    reach = reaches(batch["boxes"], *batch["views"].shape[1:3])
    return assigned_losses(logits, guesses, batch, reach >= LEAST_REACH_TO_HELP, reach >= LEAST_REACH_TO_ANSWER)


def reaches(boxes: Tensor, height: int, width: int) -> Tensor:
    """The share of each plate that each cell can cover, of shape (views, plates, cells); 0 if its anchor does not fit.

    Equations 2 and 3 keep a box's centre in its cell, so only the cell under the plate's centre can cover all of it.
    """
    sides, centres = (boxes[..., 2:] - boxes[..., :2]).clamp(min=1), (boxes[..., :2] + boxes[..., 2:]) / 2
    anchor_sizes = [math.sqrt(math.prod(anchor)) for anchor in ANCHORS]
    sizes = sides.prod(-1).sqrt().clamp(min(anchor_sizes), max(anchor_sizes))
    maps = []
    for stride, anchor_size in zip(STRIDES, anchor_sizes, strict=True):
        cells = (cell_offsets(height // stride, width // stride, boxes.device).flatten(0, 1) + 0.5) * stride
        gaps = ((cells - centres[:, :, None]).abs() - stride / 2).clamp(min=0)
        fits = (sizes / anchor_size).log().abs() <= math.log(MOST_SIZE_RATIO)
        maps.append((1 - gaps / sides[:, :, None]).clamp(min=0).prod(-1) * fits[..., None])
    return torch.cat(maps, 2)
