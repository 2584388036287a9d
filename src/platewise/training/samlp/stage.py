"""What SamLP's two stages of training share: photos, loss, optimiser and validation."""

import time
from abc import abstractmethod
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import SGD, AdamW, Optimizer

from platewise.errors import DataError, OptionError
from platewise.networks.precision import mixed_precision
from platewise.networks.samlp import SamLP, best_masks
from platewise.sam.prompts import detection_prompts, refine, surest_points
from platewise.training.detector.scenes import load_scenes, photos_and_crops
from platewise.training.masks import dice_loss, overlap_figures
from platewise.training.options import Tuning
from platewise.training.recipe import Arrays, Batch, Figures, Recipe
from platewise.training.samlp.estimate import time_estimate
from platewise.training.samlp.views import plain_view, stacked
from platewise.training.setup import Setup

BATCH = 2
MOMENTUM, SGD_DECAY, DECAY_POWER = 0.9, 1e-4, 0.9
ADAMW_BETAS, ADAMW_DECAY = (0.9, 0.98), 0.1
SMOOTHING = 1e-5
MOST_HELD_OUT = 16  # each costs half as much as a photo to learn from, at every check


class Stage(Recipe):
    network: SamLP

    def __init__(self, setup: Setup, rates: Mapping[str, float]) -> None:
        """`rates` has the learning rate for each optimiser."""
        assert isinstance(setup.network, SamLP)
        for option in ("synthetic", "freeze", "anchor"):
            if setup.options.tuning.get(option):
                raise OptionError(f"--{option} is not an option of the model samlp")
        self.network, self.setup, self.design = setup.network, setup, setup.spec.design
        self.tolerances = {"held_out_dice": 0.01}
        tuning = setup.tune(Tuning(BATCH, rates[self.design["optimiser"]], synthetic=0))

        self.scenes = load_scenes(photos_and_crops(setup.train)[0], setup)
        if not any(scene.labelled.any() for scene in self.scenes):
            raise DataError("no photo to learn from: the detector needs whole photos with boxes around their plates")
        photos = [photo for photo in photos_and_crops(setup.held_out)[0] if photo.plates]
        chosen = [photos[index] for index in np.random.default_rng(setup.seed).permutation(len(photos))[:MOST_HELD_OUT]]
        self.held_out = [stacked([plain_view(scene, self.network.side)]) for scene in load_scenes(chosen, setup)]

        self.batch, self.learning_rate = tuning.batch, tuning.learning_rate
        self.batches_per_epoch = len(self.scenes) / self.batch
        setup.tell("real photos", f"{len(self.scenes)} to learn from, {len(self.held_out)} to validate on")
        setup.tell("trained parameters", f"{sum(weight.numel() for weight in self._weights()):,}")
        if setup.options.scratch:
            setup.facts["start"] = "Segment Anything's weights, and a new adapter"

    @abstractmethod
    def held_out_embedding(self, network: SamLP, index: int) -> Tensor: ...

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device

    def on_device(self, arrays: Arrays) -> Batch:
        return {name: torch.from_numpy(part).to(self.device) for name, part in arrays.items()}

    def validate(self, network: nn.Module) -> Figures:
        assert isinstance(network, SamLP)
        if not self.held_out:
            return {}
        prompts, times, masks = detection_prompts(self.design), self.design["refinements"], []
        with mixed_precision(self.device):
            for index in range(len(self.held_out)):
                found = refine(network, self.held_out_embedding(network, index), prompts, times, surest_points)
                masks.append(best_masks(*found).sigmoid().cpu())
        wanted, judged = (np.concatenate([view[part] for view in self.held_out]) for part in ("masks", "judged"))
        return overlap_figures(torch.cat(masks) * torch.from_numpy(judged), torch.from_numpy(wanted))

    def optimisers(self) -> list[Optimizer]:
        if self.design["optimiser"] == "sgd":
            return [SGD(self._weights(), momentum=MOMENTUM, weight_decay=SGD_DECAY)]
        return [AdamW(self._weights(), betas=ADAMW_BETAS, weight_decay=ADAMW_DECAY)]

    def rate_factor(self, step: int, progress: float) -> float:
        if self.design["optimiser"] == "sgd":
            return float((1 - progress) ** DECAY_POWER)
        return super().rate_factor(step, progress)

    def say_estimate(self, encoding_seconds: float = 0) -> None:
        """Time a step that changes nothing. `encoding_seconds` is what the embeddings still to be cached will take."""
        if self.setup.budget is None:
            return
        batch = self.on_device(self.draw_batch(np.random.default_rng(0)))
        for _ in range(2 if self.device.type == "cuda" else 1):  # a GPU's first step loads its kernels
            began = time.monotonic()
            with mixed_precision(self.device):
                loss = self.losses(self.network, batch, self.network)["dice"]
            loss.backward()
            loss.item()  # waits for the GPU
            step_seconds = time.monotonic() - began
        self.network.zero_grad()
        checked_steps = len(self.held_out) / self.batch / 2  # a check has no backward pass
        self.setup.say(
            time_estimate(self.setup.budget, step_seconds, self.batches_per_epoch, checked_steps, encoding_seconds)
        )

    def _weights(self) -> list[nn.Parameter]:
        return [weight for weight in self.network.parameters() if weight.requires_grad]


def three_mask_dice(logits: Tensor, batch: Batch) -> Tensor:
    """The paper's equation 6. Its Dice is that of the whole batch, and the mean of the plates' and the background's."""
    wanted, judged = batch["masks"], batch["judged"]
    terms = [
        dice_loss(found * judged, target * judged, squared=True, pooled=True, smoothing=SMOOTHING)
        for plate in logits.sigmoid().unbind(1)
        for found, target in ((plate, wanted), (1 - plate, 1 - wanted))
    ]
    return torch.stack(terms).mean()
