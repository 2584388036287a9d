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
        batch = self.with_self_labels(batch, average)
        logits, corners = forward(as_pixels(batch["crops"]))
        return self.losses_of(logits, corners, batch)

    def losses_of(self, logits: Tensor, corners: Tensor, batch: Batch) -> dict[str, Tensor]:
        synthetic, labelled, unlabelled = self._counts
        made, real, guessed = (text_loss(logits, batch["targets"]) / len(logits)).split(self._counts)
        losses = {}
        if synthetic:
            losses["synthetic"] = (1 - self._anchor) * made.sum()
        if synthetic and self._anchor:  # the starting model knows more than the generator
            with torch.no_grad():
                wanted = self._start(as_pixels(batch["crops"][:synthetic]))[0]
            losses["synthetic"] += self._anchor * drift(logits[:synthetic], wanted) / len(logits)
        if labelled:
            losses["real"] = real.sum()
        if unlabelled:
            losses["self_labelled"] = (guessed * batch["trusted"]).sum()
        losses["corner"] = corner_loss(corners, batch)
        return losses

    def with_self_labels(self, batch: Batch, average: nn.Module) -> Batch:
        if not (unlabelled := self._counts[2]):
            return batch
        guesses, trusted = self.self_label(average, batch)
        return batch | {"targets": torch.cat([batch["targets"][:-unlabelled], guesses]), "trusted": trusted}

    @torch.no_grad()
    def self_label(self, average: nn.Module, batch: Batch) -> tuple[Tensor, Tensor]:
        """Read each plain crop. Trust the text where another view makes it likely too, and it is not foreign."""
        both = average(as_pixels(torch.cat([batch["plain_crops"], batch["mild_crops"]])))[0]
        guesses = greedy_targets(both.chunk(2)[0])
        likelihood = (-text_loss(both, guesses.repeat(2, 1)).view(2, -1).amax(0)).exp()
        spelt_out = ((guesses > BLANK).sum(1) >= SHORTEST_SELF_LABEL) & (guesses != self._foreign).all(1)
        return guesses, spelt_out & (likelihood >= LEAST_SELF_LABEL_LIKELIHOOD)


def drift(logits: Tensor, wanted: Tensor) -> Tensor:
    """How far the columns' probabilities are from another model's, summed over the crops."""
    ours, theirs = logits.float().log_softmax(3), wanted.float().log_softmax(3)
    return F.kl_div(ours, theirs, reduction="sum", log_target=True)


def corner_loss(corners: Tensor, batch: Batch) -> Tensor:
    misses = F.smooth_l1_loss(corners.float(), batch["corners"], reduction="none", beta=CORNER_TOLERANCE)
    return CORNER_WEIGHT * (misses.mean((1, 2)) * batch["corners_known"]).mean()


MODEL = Model("reader", ReaderRecipe, design={"slim": False})
