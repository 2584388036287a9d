"""Checking the detector on held-out photos, and on synthetic plates that stand for the rest of the world."""

from collections.abc import Sequence
from itertools import cycle, islice

import numpy as np
import torch
from torch import Tensor, nn

from platewise.datasets.synth import backdrop
from platewise.training.batches import as_pixels
from platewise.training.detector.loss import overlaps
from platewise.training.detector.scenes import Scene
from platewise.training.detector.views import SIZE, DetectorBatches, View, stacked, with_plate, without_plates
from platewise.training.recipe import Arrays, Figures

FEWEST_VIEWS, MOST_VIEWS, SYNTHETIC_VIEWS = 64, 512, 48
VIEWS_AT_ONCE = 4
LEAST_IOU, MOST_IOU_OF_FALSE_FIND = 0.5, 0.05


class DetectorValidation:
    """Its views are the same at every check, so that a change in a figure is a change in the network."""

    def __init__(self, held_out: Sequence[Scene], batches: DetectorBatches, rng: np.random.Generator) -> None:
        self._sets: dict[str, list[View]] = {}
        if any(scene.labelled.any() for scene in held_out):
            shuffled = [held_out[index] for index in rng.permutation(len(held_out))[:MOST_VIEWS]]
            scenes = islice(cycle(shuffled), max(FEWEST_VIEWS, len(shuffled)))
            self._sets["held_out"] = [batches.view(scene, rng) for scene in scenes]
        if batches.pasted_share:
            generator = batches.generator
            self._sets["synthetic"] = [
                with_plate(without_plates(backdrop(generator.photos, SIZE, rng)), generator.draw(rng), rng)
                for _ in range(SYNTHETIC_VIEWS)
            ]

    def __call__(self, network: nn.Module) -> Figures:
        """A soft F1, in which a find counts as much as its score, and the IoU of each plate's best-scored box."""
        figures = {}
        for name, views in self._sets.items():
            parts = (stacked(views[start : start + VIEWS_AT_ONCE]) for start in range(0, len(views), VIEWS_AT_ONCE))
            plates, found, false, overlap = torch.stack([_tally(network, part) for part in parts]).sum(0).tolist()
            figures[f"{name}_f1"] = 2 * found / max(plates + found + false, 1)
            if name == "held_out":
                figures["held_out_iou"] = overlap / max(plates, 1)
        return figures


def _tally(network: nn.Module, arrays: Arrays) -> Tensor:
    device = next(network.parameters()).device
    batch = {name: torch.from_numpy(part).to(device) for name, part in arrays.items()}
    logits, guesses = network(as_pixels(batch["views"]))
    scores, wanted = logits.sigmoid(), batch["wanted"]
    overlap = overlaps(guesses[:, None], batch["boxes"][:, :, None])[0]  # views, plates, cells
    best, cell = (scores[:, None] * (overlap >= LEAST_IOU)).max(2)
    best_overlap = overlap.gather(2, cell[..., None])[..., 0]
    worst_false = (scores * (overlap.amax(1) <= MOST_IOU_OF_FALSE_FIND)).amax(1)
    return torch.stack([wanted.sum(), best[wanted].sum(), worst_false.sum(), best_overlap[wanted].sum()])
