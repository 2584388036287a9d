"""Continue the shipped reader on a GPU, and train a new glance beside it on the same batches.

    python tools/train_reader_and_glance.py ../shared/data runs/reader --glyphs ../shared/prototype/glyphs.npz

DATA holds the archives train-crops* and train-negatives*. OUT becomes a reader's folder, with the glance inside it.
The same command resumes a run that was stopped.
"""

import argparse
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from torch import nn

from platewise.datasets.loading import load_dataset
from platewise.networks.row_reader import RowReader
from platewise.reading.folders import CARD_FILE, GLANCE_FOLDER
from platewise.training.batches import as_pixels
from platewise.training.card import model_card
from platewise.training.cluster import join_cluster
from platewise.training.console import Console
from platewise.training.export import save_model
from platewise.training.job import Job, identity, set_up
from platewise.training.loop import LoopSettings, fit
from platewise.training.models import choose_start
from platewise.training.optimisers import muon_with_adamw
from platewise.training.options import RecipeOptions
from platewise.training.reader.recipe import ReaderRecipe, drift
from platewise.training.run_folder import RunFolder
from platewise.training.schedule import Budget

TUNING = {"learning_rate": 1.5e-3, "synthetic": 0.72, "anchor": 0, "freeze": 0}
HELD_OUT_SHARE = 0.03
GLANCE_HASTE = 3  # times the reader's learning rate: the glance starts from nothing
IMITATION = 0.25  # the weight of the glance's drift from the reader, beside its own losses


class Pair(nn.Module):
    def __init__(self, reader, glance):
        super().__init__()
        self.reader, self.glance = reader, glance

    def forward(self, pixels):
        return self.reader(pixels), self.glance(pixels)


class PairRecipe(ReaderRecipe):
    """Drawing batches is the bottleneck on a GPU, so both networks learn from each one."""

    def __init__(self, setup):
        super().__init__(setup)
        self.network = Pair(self.network, RowReader(self.network.classes.out_features, slim=True))

    def optimisers(self):
        reader, glance = (muon_with_adamw(each, each.classes) for each in self.network.children())
        for optimiser in glance:
            for group in optimiser.param_groups:
                group["haste"] = GLANCE_HASTE
        return reader + glance

    def validate(self, network):
        glance = super().validate(network.glance)
        return super().validate(network.reader) | {f"glance_{name}": value for name, value in glance.items()}

    def losses(self, forward, batch, average):
        batch = self.with_self_labels(batch, average.reader)
        (logits, corners), (glance_logits, glance_corners) = forward(as_pixels(batch["crops"]))
        return self.losses_of(logits, corners, batch) | {
            "glance": sum(self.losses_of(glance_logits, glance_corners, batch).values()),
            "imitation": IMITATION * drift(glance_logits, logits.detach()) / len(logits),
        }


def train_pair(job):
    with join_cluster(job.device) as cluster, closing(Console()) as console:
        start = choose_start(job.role, None, job.start, {}, scratch=False)
        folder = RunFolder(job.out, identity(job, start) | {"model": "reader and glance"}, console.show)
        with folder.claim():
            setup = set_up(job, start, console.say)
            recipe = PairRecipe(setup)
            record = fit(recipe, job.loop, folder, cluster)
            save_model(job.out, recipe.network.reader, setup.spec)
            save_model(job.out / GLANCE_FOLDER, recipe.network.glance, replace(setup.spec, design={"slim": True}))
            folder.write(CARD_FILE, model_card(setup, record, job.loop, start.folder).encode())


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--glyphs", type=Path)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--batch", type=int, default=2048)
    parser.add_argument("--echo", type=int, default=7)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda", help="cpu is for trying the script")
    args = parser.parse_args(argv)

    archives = []
    for name in ("train-crops*.zip", "train-negatives*.zip"):
        archives += sorted(args.data.glob(name)) or parser.error(f"{args.data} has no {name}")
    # The shipped weights have seen the held-out plates, so those cannot judge between them and the new ones.
    loop = LoopSettings(Budget(args.minutes), 0, args.workers, args.echo, args.device == "cuda", keep_last=True)
    options = RecipeOptions(TUNING | {"batch": args.batch}, validation=HELD_OUT_SHARE, glyphs=args.glyphs)
    train_pair(Job("reader", list(map(load_dataset, archives)), args.out, loop, options=options, device=args.device))


if __name__ == "__main__":
    main()
