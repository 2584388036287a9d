"""Training the default reader."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.optim import Optimizer

from platewise.networks.row_reader import RowReader
from platewise.text.alphabet import BLANK, FOREIGN
from platewise.training.averaging import twin
from platewise.training.batches import as_pixels
from platewise.training.models import Model
from platewise.training.optimisers import muon_with_adamw
from platewise.training.options import Tuning
from platewise.training.reader.data import ReaderData
from platewise.training.reader.targets import greedy_targets, text_loss
from platewise.training.reader.validation import ReaderValidation
from platewise.training.recipe import Batch, Figures, Forward, Recipe, freeze_statistics
from platewise.training.setup import Setup

FINE_TUNING = Tuning(batch=24, learning_rate=1.5e-4, synthetic=0.33, freeze=6, anchor=1.0)
FROM_SCRATCH = Tuning(batch=64, learning_rate=3e-3, synthetic=0.7)
NEW_CLASS_HASTE = 10  # times the learning rate: new classes start far below the known ones
CORNER_WEIGHT, CORNER_TOLERANCE = 10.0, 0.02
SHORTEST_SELF_LABEL, LEAST_SELF_LABEL_LIKELIHOOD = 4, 0.8


class ReaderRecipe(Recipe):
    network: RowReader

    def __init__(self, setup: Setup) -> None:
        assert isinstance(setup.network, RowReader)
        self.network = setup.network
        self.tolerances = {"damaged_accuracy": 0.01, "synthetic_accuracy": 0.03}
        tuning = setup.tune(FROM_SCRATCH if setup.options.scratch else FINE_TUNING)
        self.learning_rate, self._anchor = tuning.learning_rate, tuning.anchor
        data = ReaderData(setup, tuning, use_unlabelled=True)
        self._grown = bool(data.new_characters)
        if self._grown:
            self.network.grow(len(setup.spec.alphabet) + 1)
        self._fixed_statistics = setup.freeze(list(self.network.features), tuning)
        self._foreign, self._counts = data.alphabet.encode(FOREIGN)[0], data.draw_batch.counts
        self.draw_batch, self.batches_per_epoch = data.draw_batch, data.batches_per_epoch
        self._validation = ReaderValidation(data.held_out, data.draw_batch, data.rng)

    def prepare(self) -> None:
        self._start = twin(self.network)
        self.network.train()
        freeze_statistics(self._fixed_statistics)

    def optimisers(self) -> list[Optimizer]:
        return muon_with_adamw(self.network, self.network.classes, NEW_CLASS_HASTE if self._grown else 1)

    def validate(self, network: nn.Module) -> Figures:
        return self._validation(network)

    def losses(self, forward: Forward, batch: Batch, average: nn.Module) -> dict[str, Tensor]:
        synthetic, labelled, unlabelled = self._counts
        pixels, targets = as_pixels(batch["crops"]), batch["targets"]
        if unlabelled:
            guesses, trusted = self.self_label(average, batch)
            targets = torch.cat([targets[:-unlabelled], guesses])
        logits, corners = forward(pixels)
        made, real, guessed = (text_loss(logits, targets) / len(pixels)).split(self._counts)

        losses = {}
        if synthetic:
            anchor = self._anchor
            drift = self._drift(pixels[:synthetic], logits[:synthetic]) / len(pixels) if anchor else 0
            losses["synthetic"] = (1 - anchor) * made.sum() + anchor * drift
        if labelled:
            losses["real"] = real.sum()
        if unlabelled:
            losses["self_labelled"] = (guessed * trusted).sum()
        losses["corner"] = corner_loss(corners, batch)
        return losses

    def _drift(self, pixels: Tensor, logits: Tensor) -> Tensor:
        """How far the columns' probabilities are from the starting model's, which knows more than the generator."""
        with torch.no_grad():
            wanted = self._start(pixels)[0].log_softmax(3)
        return F.kl_div(logits.float().log_softmax(3), wanted, reduction="sum", log_target=True)

    @torch.no_grad()
    def self_label(self, average: nn.Module, batch: Batch) -> tuple[Tensor, Tensor]:
        """Read each plain crop. Trust the text where another view makes it likely too, and it is not foreign."""
        plain, mild = (average(as_pixels(batch[name]))[0] for name in ("plain_crops", "mild_crops"))
        guesses = greedy_targets(plain)
        likelihood = (-torch.maximum(text_loss(plain, guesses), text_loss(mild, guesses))).exp()
        spelt_out = ((guesses > BLANK).sum(1) >= SHORTEST_SELF_LABEL) & (guesses != self._foreign).all(1)
        return guesses, spelt_out & (likelihood >= LEAST_SELF_LABEL_LIKELIHOOD)


def corner_loss(corners: Tensor, batch: Batch) -> Tensor:
    misses = F.smooth_l1_loss(corners.float(), batch["corners"], reduction="none", beta=CORNER_TOLERANCE)
    return CORNER_WEIGHT * (misses.mean((1, 2)) * batch["corners_known"]).mean()


MODEL = Model("reader", ReaderRecipe)
