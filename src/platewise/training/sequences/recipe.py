"""Training a reader with attention decoders.

A new decoder does not know where to look, so the encoder learns nothing from it, and the two stay on a plateau. In
training only, a CTC layer therefore teaches the encoder, and shows the decoders where each character is.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from platewise.errors import OptionError
from platewise.imaging.geometry import Size
from platewise.networks.sequences import SequenceNetwork
from platewise.reading.folders import SHIPPED, ModelSpec
from platewise.text import steps
from platewise.training.batches import as_pixels
from platewise.training.optimisers import muon_with_adamw
from platewise.training.options import Tuning
from platewise.training.reader.data import ReaderData
from platewise.training.reader.targets import encode
from platewise.training.reader.validation import ReaderValidation
from platewise.training.recipe import Batch, Figures, Forward, Recipe, freeze_statistics
from platewise.training.sequences.losses import (
    attention_loss,
    character_places,
    ctc_loss,
    lesson,
    row_loss,
    spelling_loss,
)
from platewise.training.setup import Setup

NEW = Tuning(batch=32, learning_rate=3e-3, synthetic=0.5)
FINE_TUNING = Tuning(batch=24, learning_rate=2e-4, synthetic=0.33)
ATTENTION_WEIGHT, ROW_WEIGHT = 0.3, 0.2


def sequence_spec(network: str, size: Size, design: Mapping[str, Any]) -> ModelSpec:
    """It has the default reader's alphabet and margin."""
    default = ModelSpec.load(SHIPPED / "reader")
    return replace(default, kind="sequence", network=network, input_size=size, design=dict(design))


class SequenceRecipe(Recipe):
    network: SequenceNetwork

    def __init__(self, setup: Setup) -> None:
        assert isinstance(setup.network, SequenceNetwork)
        self.network = setup.network
        self.tolerances = {"damaged_accuracy": 0.01, "synthetic_accuracy": 0.03}
        tuning = setup.tune(NEW if setup.options.scratch else FINE_TUNING)
        if tuning.anchor:
            raise OptionError(f"--anchor is not an option of the model {setup.spec.network}")
        if self.network.pretrained_part:
            setup.facts["start"] = f"{self.network.pretrained_part}, and random weights for the rest"
        self.learning_rate = tuning.learning_rate
        data = ReaderData(setup, tuning, use_unlabelled=False)
        self._alphabet = data.alphabet
        if data.new_characters:
            self.network.grow(len(setup.spec.alphabet) + 1)
        self._fixed_statistics = setup.freeze(
            self.network.stages(), tuning, pretrained=bool(self.network.pretrained_part)
        )
        self.draw_batch, self.batches_per_epoch = data.draw_batch, data.batches_per_epoch
        self._validation = ReaderValidation(data.held_out, data.draw_batch, data.rng, self._read)

    def prepare(self) -> None:
        self.network.train()
        freeze_statistics(self._fixed_statistics)

    def optimisers(self) -> list[Optimizer]:
        return muon_with_adamw(self.network, nn.ModuleList(self.network.plain_parts()))

    def validate(self, network: nn.Module) -> Figures:
        return self._validation(network)

    def losses(self, forward: Forward, batch: Batch, average: nn.Module) -> dict[str, Tensor]:
        targets = batch["targets"]
        lessons = [lesson(targets, backwards=bool(index)) for index in range(len(self.network.directions()))]
        spellings, by_column = forward(as_pixels(batch["crops"]), [each.previous for each in lessons])
        places = character_places(by_column, targets, lessons[0].classes)
        pairs = list(zip(spellings, lessons, strict=True))
        return {
            "spelling": torch.cat([spelling_loss(*pair) for pair in pairs]).mean(),
            "ctc": ctc_loss(by_column, targets).mean(),
            "attention": ATTENTION_WEIGHT * torch.cat([attention_loss(*pair, places) for pair in pairs]).mean(),
            "row": ROW_WEIGHT * torch.cat([row_loss(*pair) for pair in pairs]).mean(),
        }

    def _read(self, network: nn.Module, crops: Tensor) -> Tensor:
        assert isinstance(network, SequenceNetwork)
        probabilities, upper = (output.cpu().numpy() for output in network.read(as_pixels(crops)))
        readings = map(partial(steps.decode, alphabet=self._alphabet), probabilities, upper)
        targets = [encode(hypotheses[0].rows if hypotheses else (), self._alphabet) for hypotheses in readings]
        return torch.from_numpy(np.stack(targets))
