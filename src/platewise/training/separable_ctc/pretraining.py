"""Pre-training the reader's convolutions and projection as an autoencoder, on plates that need no text."""

from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from platewise.datasets.synth import PlateImage
from platewise.errors import DataError, OptionError
from platewise.networks.blocks import standardise
from platewise.networks.separable_ctc import SeparableCtc
from platewise.training.batches import as_pixels
from platewise.training.cutting import cut_plates
from platewise.training.options import Tuning
from platewise.training.pool import Pool
from platewise.training.reader.batches import MILD_TILT
from platewise.training.reader.crops import Cropper
from platewise.training.recipe import Arrays, Batch, Figures, Forward, Recipe
from platewise.training.setup import Setup

TUNING = Tuning(batch=32, learning_rate=3e-3, synthetic=0)
MOST_HELD_OUT = 64


@dataclass(frozen=True)
class _Lines:
    cropper: Cropper
    plates: Pool[PlateImage]
    count: int

    def __call__(self, rng: np.random.Generator) -> Arrays:
        lines = [self.cropper.varied(self.plates.pick(rng), rng, MILD_TILT, 0)[0] for _ in range(self.count)]
        return {"lines": np.stack(lines)}


class PretrainingRecipe(Recipe):
    network: SeparableCtc

    def __init__(self, setup: Setup) -> None:
        assert isinstance(setup.network, SeparableCtc)
        self.network = network = setup.network
        tuning = setup.tune(TUNING)
        if tuning.synthetic or tuning.freeze or tuning.anchor:
            raise OptionError("--pretrain takes no --synthetic, --freeze or --anchor: it learns from your plates alone")
        plates = cut_plates(setup.train, setup)
        if not plates:
            raise DataError("no plate to learn from: pre-training needs crops of plates, or photos that show some")
        setup.tell("real plates", f"{len(plates):,}, without their texts")
        network.knows_texts.fill_(False)
        for unused in (network.finder, network.reader.lstm, network.reader.classes):
            unused.requires_grad_(False)

        cropper = Cropper(setup.spec.input_size, setup.spec.margin, ())
        pool = Pool([plate.images[0] for plate in plates], [plate.source for plate in plates])
        self.draw_batch = _Lines(cropper, pool, tuning.batch)
        self.batches_per_epoch, self.learning_rate = len(plates) / tuning.batch, tuning.learning_rate
        rng = np.random.default_rng(setup.seed)
        held_out = cut_plates(setup.held_out[:: 1 + len(setup.held_out) // MOST_HELD_OUT], setup)
        self._held_out = [cropper.plain(plate.images[0], rng) for plate in held_out]

    def losses(self, forward: Forward, batch: Batch, average: nn.Module) -> dict[str, Tensor]:
        lines = as_pixels(batch["lines"])
        return {"reconstruction": F.mse_loss(forward(lines)[0].float(), standardise(lines))}

    def validate(self, network: nn.Module) -> Figures:
        if not self._held_out:
            return {}
        lines = as_pixels(torch.from_numpy(np.stack(self._held_out)).to(self.network.knows_texts.device))
        wanted = standardise(lines)
        missed = F.mse_loss(network(lines)[0], wanted) / wanted.square().mean().clamp(min=1e-6)
        return {"explained_variance": max(0.0, 1 - float(missed))}
