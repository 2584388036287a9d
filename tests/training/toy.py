"""A recipe small enough to test the loop with. As a script, it trains into the folder that it is given."""

import sys
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch import nn

from platewise.training.cluster import join_cluster
from platewise.training.loop import LoopSettings, fit
from platewise.training.recipe import Recipe
from platewise.training.run_folder import RunFolder
from platewise.training.schedule import Budget


def draw_batch(rng):
    images = rng.normal(size=(16, 12, 3, 3)).astype(np.float32)
    return {"images": images, "sums": images[:, :3].mean((1, 2, 3))[:, None] * 5}


class Toy(Recipe):
    batches_per_epoch = 10
    learning_rate = 0.02

    def __init__(self, seed=0):
        torch.manual_seed(seed)
        layers = nn.Conv2d(12, 16, 3), nn.BatchNorm2d(16), nn.Dropout(0.05), nn.Conv2d(16, 4, 1), nn.Flatten()
        self.network = nn.Sequential(*layers, nn.Linear(4, 1))
        self.draw_batch = draw_batch
        self.tolerances = {"fit": 0.0}

    def losses(self, forward, batch, average):
        return {"square": (forward(batch["images"]) - batch["sums"]).square().mean()}

    def validate(self, network):
        batch = {name: torch.from_numpy(part) for name, part in draw_batch(np.random.default_rng(99)).items()}
        return {"fit": 1 / (1 + float(self.losses(network, batch, network)["square"]))}


def train_into(folder, steps, show=lambda record: None, **settings):
    with join_cluster("cpu") as cluster:
        recipe = Toy(seed=cluster.rank)  # the leader's weights must replace the others'
        journal = RunFolder(folder, {"model": "toy"}, show)
        folder.mkdir(exist_ok=True)
        record = fit(recipe, LoopSettings(Budget(steps=steps), **settings), journal, cluster)
        save_file({"weight": recipe.network[0].weight.contiguous()}, folder / f"rank{cluster.rank}.safetensors")
        return record


if __name__ == "__main__":
    torch.set_num_threads(1)
    train_into(Path(sys.argv[1]), int(sys.argv[2]), checkpoint_seconds=0)
    assert not any("gloo" in name.read_text() for name in Path("/proc/self/task").glob("*/comm"))
