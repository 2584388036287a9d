"""Training `separable-ctc`: its reader and its corner model learn side by side, from the same plates."""

from dataclasses import replace
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.optim import Optimizer

from platewise.errors import OptionError
from platewise.networks.growing import with_more_classes
from platewise.networks.separable_ctc import INPUT_SIZE, SeparableCtc
from platewise.reading.corner_reader import CORNER_MARGIN
from platewise.reading.folders import SHIPPED, ModelSpec
from platewise.text.alphabet import BLANK
from platewise.training.batches import as_pixels
from platewise.training.models import Design, Model
from platewise.training.optimisers import muon_with_adamw
from platewise.training.options import Tuning
from platewise.training.reader.data import ReaderData
from platewise.training.reader.recipe import NEW_CLASS_HASTE, corner_loss
from platewise.training.reader.targets import collapsed, text_loss, without_break
from platewise.training.reader.validation import ReaderValidation
from platewise.training.recipe import Batch, Figures, Forward, Recipe, freeze_statistics
from platewise.training.separable_ctc.batches import CROP_SIZE, LineBatches, lines_of, shrunk
from platewise.training.separable_ctc.pretraining import PretrainingRecipe
from platewise.training.setup import Setup

FROM_SCRATCH = Tuning(batch=32, learning_rate=4e-3, synthetic=0.5)
FINE_TUNING = Tuning(batch=24, learning_rate=3e-4, synthetic=0.33)
LINE_MARGIN = (0.03, 0.04)


class SeparableCtcRecipe(Recipe):
    network: SeparableCtc

    def __init__(self, setup: Setup) -> None:
        assert isinstance(setup.network, SeparableCtc)
        self.network = network = setup.network
        self.tolerances = {"damaged_accuracy": 0.01, "synthetic_accuracy": 0.03}
        is_new = not network.knows_texts  # also after pre-training
        tuning = setup.tune(FROM_SCRATCH if is_new else FINE_TUNING)
        if tuning.anchor:
            raise OptionError("--anchor is not an option of the model separable-ctc")
        data = ReaderData(setup, tuning, use_unlabelled=False, straight=True)
        self._head_haste = NEW_CLASS_HASTE if data.new_characters and not is_new else 1
        if data.new_characters:
            network.reader.classes = with_more_classes(network.reader.classes, len(setup.spec.alphabet) + 1)
        network.knows_texts.fill_(True)
        network.decoder.requires_grad_(False)
        stage = replace(setup, options=replace(setup.options, scratch=is_new))
        self._fixed_statistics = stage.freeze(
            list(network.reader.features), tuning, pretrained=not setup.options.scratch
        )

        crops = replace(data.draw_batch, cropper=replace(data.draw_batch.cropper, size=CROP_SIZE, margin=CORNER_MARGIN))
        self.draw_batch = LineBatches(crops, setup.spec.margin)
        self.batches_per_epoch, self.learning_rate = data.batches_per_epoch, tuning.learning_rate
        self._validation = ReaderValidation(data.held_out, crops, data.rng, partial(_read, setup.spec.margin))

    def prepare(self) -> None:
        self.network.train()
        freeze_statistics(self._fixed_statistics)

    def optimisers(self) -> list[Optimizer]:
        return muon_with_adamw(self.network, self.network.reader.classes, self._head_haste)

    def validate(self, network: nn.Module) -> Figures:
        return self._validation(network)

    def losses(self, forward: Forward, batch: Batch, average: nn.Module) -> dict[str, Tensor]:
        logits, corners, two_rows = forward(as_pixels(batch["lines"]), as_pixels(batch["crops"]))
        rows = F.binary_cross_entropy_with_logits(
            two_rows[:, 0].float(), batch["two_rows"].float(), batch["rows_known"].float()
        )
        text = line_loss(logits, batch["targets"], batch["two_rows"])
        return {"text": text, "corner": corner_loss(corners, batch), "rows": rows}


def line_loss(logits: Tensor, targets: Tensor, two_rows: Tensor) -> Tensor:
    """The mean CTC loss of lines (N, columns, classes). Each row of a two-row plate is held to its half of the line."""
    total = logits.new_zeros((), dtype=torch.float32)
    if two_rows.any():
        total = total + text_loss(logits[two_rows].unflatten(1, (2, -1)), targets[two_rows]).sum()
    if not two_rows.all():
        columns, texts = logits[~two_rows].float().log_softmax(2).transpose(0, 1), without_break(targets[~two_rows])
        lengths = (texts != BLANK).sum(1)
        spans = torch.full_like(lengths, len(columns))
        total = total + F.ctc_loss(columns, texts, spans, lengths, reduction="sum", zero_infinity=True)
    return total / len(logits)


def _read(margin: tuple[float, float], network: nn.Module, crops: Tensor) -> Tensor:
    """As reading does: find the corners, straighten by them, and read."""
    assert isinstance(network, SeparableCtc)
    pixels = crops.cpu().numpy()
    corners, two_rows = network.finder(as_pixels(torch.from_numpy(shrunk(pixels)).to(crops.device)))
    lines = lines_of(pixels, corners.cpu().numpy(), two_rows[:, 0].cpu().numpy() > 0, margin)
    return collapsed(network.reader(as_pixels(torch.from_numpy(lines).to(crops.device))))


def _describe(design: Design) -> ModelSpec:
    alphabet = ModelSpec.load(SHIPPED / "reader").alphabet
    return ModelSpec("reader", "corners-ctc", "separable-ctc", INPUT_SIZE, LINE_MARGIN, alphabet, dict(design))


def _recipe(setup: Setup) -> Recipe:
    return PretrainingRecipe(setup) if setup.spec.design["pretrain"] else SeparableCtcRecipe(setup)


MODEL = Model("reader", _recipe, _describe, {"width": 1.0, "pretrain": False}, stages=("pretrain",))
