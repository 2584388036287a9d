"""Which cells answer for which plate, and what their mistakes cost."""

import torch
import torch.nn.functional as F
from torch import Tensor

from platewise.networks.cell_detector import CELL
from platewise.training.recipe import Batch

LEAST_REACH = 6  # pixels from a plate's centre: even the smallest plate gets a cell
RIM_WEIGHT, BACKGROUND_WEIGHT = 0.1, 0.3
SCORE_WEIGHT, BOX_WEIGHT = 3.0, 2.0


def detection_losses(logits: Tensor, guesses: Tensor, batch: Batch) -> dict[str, Tensor]:
    """Cells in a plate's middle learn its box, and a score that says how well they box it. Others learn silence."""
    boxes = batch["boxes"]
    sides = (boxes[..., 2:] - boxes[..., :2])[:, :, None]
    offsets = (_cell_centres(batch["views"]) - (boxes[..., :2] + boxes[..., 2:])[:, :, None] / 2).abs()
    inside = (offsets <= (sides / 2).clamp(min=LEAST_REACH)).all(3)  # views, plates, cells
    middle = (offsets <= (sides / 4).clamp(min=LEAST_REACH)).all(3)
    return assigned_losses(logits, guesses, batch, inside, middle)


def assigned_losses(logits: Tensor, guesses: Tensor, batch: Batch, inside: Tensor, middle: Tensor) -> dict[str, Tensor]:
    """`middle` (views, plates, cells) marks the cells that answer for a plate, and `inside` also those around them."""
    boxes, wanted = batch["boxes"], batch["wanted"][..., None]
    middle = middle & wanted
    owner = torch.where(inside & wanted, _area(boxes)[..., None], torch.inf).argmin(1)  # the smallest plate
    owned, central = (inside & wanted).any(1), middle.gather(1, owner[:, None])[:, 0]
    excused = (inside & batch["excused"][..., None]).any(1)
    share = 1 / middle.sum(2).clamp(min=1).gather(1, owner)  # every plate weighs the same, whatever its size
    weight = share * torch.where(central, 1, RIM_WEIGHT * owned)

    overlap, generalised = overlaps(guesses, boxes.gather(1, owner[..., None].expand(-1, -1, 4)))
    target = overlap.detach().sqrt() * central
    focal = F.binary_cross_entropy_with_logits(logits, target, reduction="none") * (logits.sigmoid() - target).square()
    plates = wanted.sum().clamp(min=1)
    return {
        "score": SCORE_WEIGHT * (focal * torch.where(owned, weight, BACKGROUND_WEIGHT * ~excused)).sum() / plates,
        "box": BOX_WEIGHT * ((1 - generalised) * weight).sum() / plates,
    }


def overlaps(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """IoU and generalised IoU, broadcast and differentiable."""
    low, high = torch.minimum(a, b), torch.maximum(a, b)
    common = _area(torch.cat([high[..., :2], low[..., 2:]], -1))
    hull = _area(torch.cat([low[..., :2], high[..., 2:]], -1))
    union = _area(a) + _area(b) - common
    return common / union, common / union - (hull - union) / hull


def _area(boxes: Tensor) -> Tensor:
    width, height = (boxes[..., 2:] - boxes[..., :2]).clamp(min=0).unbind(-1)
    return width * height


def _cell_centres(views: Tensor) -> Tensor:
    ys, xs = (torch.arange(CELL / 2, side, CELL, device=views.device) for side in views.shape[1:3])
    return torch.cartesian_prod(ys, xs).flip(1)
