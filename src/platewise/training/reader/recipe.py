"""Training the default reader."""

from dataclasses import replace

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.optim import Optimizer

from platewise.datasets.synth import harvest
from platewise.errors import DataError
from platewise.networks.row_reader import RowReader
from platewise.text.alphabet import BLANK, FOREIGN, Alphabet
from platewise.training.averaging import twin
from platewise.training.batches import as_pixels
from platewise.training.cutting import backgrounds, cut_plates
from platewise.training.optimisers import muon_with_adamw
from platewise.training.options import Tuning
from platewise.training.pool import Pool
from platewise.training.reader.batches import ReaderBatches
from platewise.training.reader.crops import Cropper
from platewise.training.reader.labels import as_labelled, labelled_pool, new_characters, with_text, without_text
from platewise.training.reader.lookalikes import lookalike_patterns
from platewise.training.reader.targets import greedy_targets, text_loss
from platewise.training.reader.validation import ReaderValidation
from platewise.training.recipe import Batch, Figures, Forward, Recipe, freeze_statistics
from platewise.training.setup import Setup

FINE_TUNING = Tuning(batch=24, learning_rate=1.5e-4, synthetic=0.33, freeze=6, anchor=1.0)
FROM_SCRATCH = Tuning(batch=64, learning_rate=3e-3, synthetic=0.7)
NEW_CLASS_HASTE = 10  # times the learning rate: new classes start far below the known ones
MOST_PICTURES_TO_STRAIGHTEN = 2000  # more would slow each start, and add little
CORNER_WEIGHT, CORNER_TOLERANCE = 10.0, 0.02
MOST_UNLABELLED_SHARE = 0.25  # of the real crops in a batch
SHORTEST_SELF_LABEL, LEAST_SELF_LABEL_LIKELIHOOD = 4, 0.8


class ReaderRecipe(Recipe):
    network: RowReader

    def __init__(self, setup: Setup) -> None:
        assert isinstance(setup.network, RowReader)
        self.network = setup.network
        self.tolerances = {"damaged_accuracy": 0.01, "synthetic_accuracy": 0.03}
        plates = cut_plates(setup.train, setup, straighten=len(setup.train) <= MOST_PICTURES_TO_STRAIGHTEN)
        held_out = cut_plates(setup.held_out, setup)
        self._grown = self._grow(setup, new_characters(plates + held_out, Alphabet(setup.spec.alphabet)))
        alphabet = Alphabet(setup.spec.alphabet)
        self._foreign = alphabet.encode(FOREIGN)[0]

        texted, (unlabelled, foreign) = with_text(plates, alphabet, setup), without_text(plates)
        if not texted and not unlabelled:
            raise DataError("no plate to learn from: the reader needs plates with their texts")
        checked = [as_labelled(plate, alphabet)[0] for plate in with_text(held_out, alphabet, setup)]
        kinds = {"with text": len(texted), "to self-label": len(unlabelled), "in a foreign script": len(foreign)}
        kinds["held out"] = len(checked)
        setup.tell("real plates", ", ".join(f"{count:,} {kind}" for kind, count in kinds.items() if count))

        tuning = setup.tune(FROM_SCRATCH if setup.options.scratch else FINE_TUNING)
        self.learning_rate, self._anchor = tuning.learning_rate, tuning.anchor
        self._fixed_statistics = setup.freeze(list(self.network.features), tuning)
        self._counts = _counts(tuning, len(texted) + len(foreign), len(unlabelled))
        self.batches_per_epoch = (len(texted) + len(foreign) + len(unlabelled)) / sum(self._counts[1:])

        rng, photos = np.random.default_rng(setup.seed), backgrounds(setup.train, setup)
        straightest = [plate.images[-1] for plate in texted]
        characters = harvest(straightest, [plate.source for plate in texted], rng)
        patterns = lookalike_patterns(straightest, rng) if tuning.synthetic else []
        self.draw_batch = ReaderBatches(
            Cropper(setup.spec.input_size, setup.spec.margin, photos),
            alphabet,
            setup.generator(photos, characters),
            setup.generator(photos, characters, patterns) if patterns else None,
            characters,
            labelled_pool(texted + foreign, alphabet),
            Pool([plate.images[0] for plate in unlabelled], [plate.source for plate in unlabelled]),
            self._counts,
        )
        self._validation = ReaderValidation(checked, self.draw_batch, rng)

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
        misses = F.smooth_l1_loss(corners.float(), batch["corners"], reduction="none", beta=CORNER_TOLERANCE)
        losses["corner"] = CORNER_WEIGHT * (misses.mean((1, 2)) * batch["corners_known"]).mean()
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

    def _grow(self, setup: Setup, characters: list[str]) -> bool:
        if characters:
            setup.spec = replace(setup.spec, alphabet=(*setup.spec.alphabet, *characters))
            self.network.grow(len(setup.spec.alphabet) + 1)
            setup.tell("new characters", " ".join(characters))
        return bool(characters)


def _counts(tuning: Tuning, labelled: int, unlabelled: int) -> tuple[int, int, int]:
    real = max(1, round(tuning.batch * (1 - tuning.synthetic)))
    share = min(MOST_UNLABELLED_SHARE, unlabelled / (labelled + unlabelled)) if labelled else 1
    guessed = round(real * share)
    return tuning.batch - real, real - guessed, guessed
