"""Training the U-Net on binary cross entropy plus Dice loss."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from platewise.datasets.crops import crop_flags
from platewise.datasets.sample import Sample
from platewise.errors import DataError, OptionError
from platewise.imaging.masks import fill_polygons
from platewise.networks.unet import STRIDE, UNet, as_mask
from platewise.reading.folders import ModelSpec
from platewise.training.batches import as_pixels
from platewise.training.cutting import over_pictures
from platewise.training.masks import cross_entropy, dice_loss, overlap_figures
from platewise.training.models import Design, Model
from platewise.training.optimisers import muon_with_adamw
from platewise.training.options import Tuning
from platewise.training.pool import Pool
from platewise.training.recipe import Batch, Figures, Forward, Recipe, freeze_statistics
from platewise.training.setup import Setup
from platewise.training.unet.views import MaskBatches, OutlinedPhoto

FROM_SCRATCH = Tuning(batch=2, learning_rate=4e-3, synthetic=0)
FINE_TUNING = Tuning(batch=2, learning_rate=3e-4, synthetic=0)
HEAD_HASTE = 5
MOST_CHECKED, CHECKED_AT_ONCE = 256, 4
LARGEST_SIDE, LARGEST_WIDTH = 2048, 8


class UNetRecipe(Recipe):
    network: UNet

    def __init__(self, setup: Setup) -> None:
        assert isinstance(setup.network, UNet)
        self.network = setup.network
        self.tolerances = {"held_out_dice": 0.005}
        tuning = setup.tune(FROM_SCRATCH if setup.options.scratch else FINE_TUNING)
        if tuning.synthetic or tuning.anchor:
            raise OptionError("the model unet learns from real photos alone, so it takes no --synthetic or --anchor")
        self._fixed_statistics = setup.freeze(list(self.network.encoder), tuning)

        photos, held_out = _photos(setup.train, setup), _photos(setup.held_out, setup, MOST_CHECKED)
        if not any(photo.polygons for photo in photos):
            raise DataError("no photo to learn from: the U-Net needs whole photos with masks, corners or boxes")
        setup.tell("real photos", f"{len(photos)} to learn from, {len(held_out)} held out")
        self.learning_rate, self.batches_per_epoch = tuning.learning_rate, len(photos) / tuning.batch
        pool = Pool(photos, [photo.source for photo in photos])
        self.draw_batch = MaskBatches(pool, self.network.size[0], tuning.batch)
        self._views = torch.from_numpy(np.array([photo.rgb() for photo in held_out]))
        self._masks = torch.from_numpy(np.array([fill_polygons(one.polygons, self.network.size) for one in held_out]))

    def prepare(self) -> None:
        self.network.train()
        freeze_statistics(self._fixed_statistics)

    def optimisers(self) -> list[Optimizer]:
        return muon_with_adamw(self.network, self.network.head, HEAD_HASTE)

    def losses(self, forward: Forward, batch: Batch, average: nn.Module) -> dict[str, Tensor]:
        logits = forward(as_pixels(batch["views"])).float().contiguous()
        masks = batch["masks"][:, None].expand_as(logits)
        return {"bce": cross_entropy(logits, masks), "dice": dice_loss(logits.sigmoid(), masks, squared=True)}

    def validate(self, network: nn.Module) -> Figures:
        if not len(self._views):
            return {}
        device = next(network.parameters()).device
        found = [as_mask(network(as_pixels(views.to(device)))).cpu() for views in self._views.split(CHECKED_AT_ONCE)]
        return overlap_figures(torch.cat(found), self._masks)


def _photos(samples: Sequence[Sample], setup: Setup, most: int | None = None) -> list[OutlinedPhoto]:
    whole = [sample for sample, crop in zip(samples, crop_flags(samples), strict=True) if sample.labelled and not crop]
    if most is not None and len(whole) > most:
        whole = [whole[index * len(whole) // most] for index in range(most)]
    return list(over_pictures(partial(OutlinedPhoto.of, setup.spec.input_size[0]), whole, setup))


def describe(design: Design) -> ModelSpec:
    side = design["input_size"]
    if side % STRIDE or not 2 * STRIDE <= side <= LARGEST_SIDE:
        raise OptionError(
            f"--input-size must be a multiple of {STRIDE} from {2 * STRIDE} to {LARGEST_SIDE}, not {side}"
        )
    if design["width"] > LARGEST_WIDTH:
        raise OptionError(f"--width is a factor on the paper's channels, and at most {LARGEST_WIDTH}")
    return ModelSpec("detector", "masks", "unet", (side, side), design=dict(design))


MODEL = Model("detector", UNetRecipe, describe, {"width": 1.0, "input_size": 192})
