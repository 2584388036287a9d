"""Losses and checks for networks that give masks. Masks are (N, ..., H, W), from 0 to 1."""

import torch
import torch.nn.functional as F
from torch import Tensor

from platewise.training.recipe import Figures


def dice_loss(
    probabilities: Tensor, masks: Tensor, *, squared: bool = False, pooled: bool = False, smoothing: float = 1.0
) -> Tensor:
    """One minus the Dice coefficient: the mean over the pictures, or with `pooled` that of the batch as a whole.

    `squared` squares the terms below the line, as V-Net does. To leave pixels unjudged, set them to 0 in both.
    """
    found, wanted = (part.float().reshape(1 if pooled else len(part), -1) for part in (probabilities, masks))
    total = found.square() + wanted.square() if squared else found + wanted
    return 1 - ((2 * (found * wanted).sum(1) + smoothing) / (total.sum(1) + smoothing)).mean()


def cross_entropy(logits: Tensor, masks: Tensor, judged: Tensor | None = None) -> Tensor:
    """The mean binary cross entropy, to which pixels that are not `judged` add nothing."""
    return F.binary_cross_entropy_with_logits(logits.float(), masks.expand_as(logits), judged)


def overlap_figures(probabilities: Tensor, masks: Tensor) -> Figures:
    """Dice and IoU of masks cut at a half, as means over the pictures that show a plate."""
    found, wanted = probabilities.flatten(1) > 0.5, masks.flatten(1) > 0.5
    shown = wanted.any(1)
    if not shown.any():
        return {}
    common, either = (part[shown].sum(1) for part in (found & wanted, found | wanted))
    dice, iou = torch.stack([2 * common / (common + either), common / either]).mean(1).tolist()
    return {"held_out_dice": dice, "held_out_iou": iou}
