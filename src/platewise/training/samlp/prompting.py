"""The second stage (Algorithm 1): the prompt encoder and the decoder's adapter learn to refine their own masks."""

import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from platewise.errors import OptionError
from platewise.networks.precision import mixed_precision
from platewise.networks.samlp import SamLP
from platewise.sam.prompts import correcting_points, refine
from platewise.training.batches import as_pixels
from platewise.training.detector.scenes import Scene
from platewise.training.recipe import Arrays, Batch, Forward
from platewise.training.samlp.stage import Stage, three_mask_dice
from platewise.training.samlp.views import plain_view, stacked
from platewise.training.setup import Setup

RATES = {"sgd": 5e-4, "adamw": 5e-4}


@dataclass(frozen=True)
class NumberedTargets:
    """Masks, and the numbers of the photos whose embeddings go with them."""

    scenes: Sequence[Scene]
    side: int
    size: int

    def __call__(self, rng: np.random.Generator) -> Arrays:
        numbers = rng.integers(len(self.scenes), size=self.size)
        views = stacked([plain_view(self.scenes[number], self.side) for number in numbers])
        return {"numbers": numbers, "masks": views["masks"], "judged": views["judged"]}


class PromptStage(Stage):
    """The image encoder is frozen, so each photo goes through it once, when it is first drawn."""

    def __init__(self, setup: Setup) -> None:
        if setup.options.scratch:
            raise OptionError("--promptable is the second stage: train without it first, and give that model to --from")
        super().__init__(setup, RATES)
        self.draw_batch = NumberedTargets(self.scenes, self.network.side, self.batch)
        self._prompts = "both" if self.design["prompts"] == "paper" else self.design["prompts"]
        self._known = np.zeros(len(self.scenes) + len(self.held_out), bool)
        # On disk, as a photo takes up to 2 MB. The map keeps the nameless file alive.
        with tempfile.TemporaryFile() as file:
            self._embeddings = np.memmap(
                file, np.float16, "w+", shape=(len(self._known), *self.network.embedding_shape)
            )

    def prepare(self) -> None:
        self.network.train()
        if self.setup.budget is not None:
            numbers = set(self.draw_batch(np.random.default_rng(0))["numbers"].tolist())
            began = time.monotonic()
            for number in numbers:
                self._embedding(number)
            self.say_estimate((time.monotonic() - began) / len(numbers) * np.count_nonzero(~self._known))

    def losses(self, forward: Forward, batch: Batch, average: nn.Module) -> dict[str, Tensor]:
        embeddings = torch.cat([self._embedding(number) for number in batch["numbers"].tolist()])
        pick = partial(correcting_points, wanted=batch["masks"], judged=batch["judged"])
        logits, _ = refine(self.network, embeddings, self._prompts, self.design["refinements"], pick)
        return {"dice": three_mask_dice(logits, batch)}

    def held_out_embedding(self, network: SamLP, index: int) -> Tensor:
        return self._embedding(len(self.scenes) + index)

    def _embedding(self, number: int) -> Tensor:
        """The held-out photos are numbered after the others."""
        if not self._known[number]:
            index = number - len(self.scenes)
            view = self.held_out[index] if index >= 0 else stacked([plain_view(self.scenes[number], self.network.side)])
            with torch.no_grad(), mixed_precision(self.device):
                embedding = self.network.embed(as_pixels(self.on_device(view)["views"]))
            self._embeddings[number], self._known[number] = embedding[0].float().cpu().numpy(), True
        return torch.from_numpy(self._embeddings[number, None]).to(self.device, torch.float32)
