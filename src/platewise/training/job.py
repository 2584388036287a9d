"""From labelled pictures to a model folder: what `platewise train` does."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import cv2
import torch

from platewise.datasets.loading import Dataset
from platewise.datasets.placing import place_texts
from platewise.datasets.sample import Sample
from platewise.datasets.splits import train_and_val
from platewise.reading.folders import CARD_FILE, ModelName, Role
from platewise.reading.pipeline import Pipeline
from platewise.reading.workers import cores
from platewise.training.card import model_card, weights_digest
from platewise.training.cluster import join_cluster
from platewise.training.console import Console
from platewise.training.export import save_model
from platewise.training.loop import LoopSettings, fit
from platewise.training.models import Design, Start, choose_start, model_named
from platewise.training.options import RecipeOptions
from platewise.training.run_folder import RunFolder
from platewise.training.setup import Setup
from platewise.training.state import Record


@dataclass(frozen=True)
class Job:
    role: Role
    data: Sequence[Dataset]
    out: Path
    loop: LoopSettings
    start: ModelName = None
    """The model to fine-tune, or whose shape to train from scratch. The default is the shipped one."""
    options: RecipeOptions = field(default_factory=RecipeOptions)
    device: str = "auto"
    threads: int | None = None
    model: str | None = None
    """The name of the network. The default is that of `start`."""
    design: Design = field(default_factory=dict)

    @property
    def samples(self) -> list[Sample]:
        return [sample for dataset in self.data for sample in dataset.samples]


def train(job: Job, *, quiet: bool = False) -> Record | None:
    """Run or resume the job, and write its model. Under `torchrun`, all but the leading process return None."""
    if job.threads:
        limit_threads(job.threads)
    with join_cluster(job.device) as cluster, closing(Console(quiet or not cluster.leads)) as console:
        torch.manual_seed(job.loop.seed)
        start = choose_start(job.role, job.model, job.start, job.design, job.options.scratch)
        folder = RunFolder(job.out, _identity(job, start), console.show)
        with folder.claim() if cluster.leads else nullcontext():
            setup = set_up(job, start, console.say)
            setup.budget = job.loop.budget
            recipe = model_named(start.spec.network).recipe(setup)
            record = fit(recipe, job.loop, folder, cluster)
            if not cluster.leads:
                return None
            save_model(job.out, recipe.network, setup.spec)
            folder.write(CARD_FILE, model_card(setup, record, job.loop, start.folder).encode())
            return record


def limit_threads(threads: int) -> None:
    torch.set_num_threads(threads)
    cv2.setNumThreads(threads)


def set_up(job: Job, start: Start, say: Callable[[str], None]) -> Setup:
    """What the job's recipe is built from."""
    seed, options = job.loop.seed, replace(job.options, scratch=start.is_new)
    learnt, held_out = train_and_val(_with_boxes(job, say), val=options.validation, seed=seed)
    setup = Setup(start.network, start.spec, learnt, held_out, options, seed, job.threads or cores(), say)
    setup.facts["data"] = ", ".join(Path(dataset.path).resolve().name for dataset in job.data)
    return setup


def _with_boxes(job: Job, say: Callable[[str], None]) -> list[Sample]:
    """Find the plates in photos whose labels give only texts."""
    placed = place_texts([sample.without_guesses() for sample in job.samples], Pipeline(threads=job.threads))
    for sample in placed:
        if not sample.labelled and sample.unplaced_texts:
            say(f"left out {sample.location}: its plate was not found; give it a box")
    return [sample for sample in placed if sample.labelled or not sample.unplaced_texts]


def _identity(job: Job, start: Start) -> dict[str, Any]:
    """What makes two commands one run. The budget, the hardware and where the files lie may change between sittings."""
    labels = hashlib.sha256()
    for sample in job.samples:
        plates = [(plate.box, plate.quad, plate.text, plate.rows) for plate in sample.plates]
        labels.update(ascii((sample.image, plates, sample.unplaced_texts, sample.group, sample.split)).encode())
    outlines = [plate.outline for sample in job.samples for plate in sample.plates if plate.outline is not None]
    if outlines and start.spec.design:  # the default models learn nothing from them
        labels.update(ascii(outlines).encode())
    options = asdict(job.options)
    tuning = options.pop("tuning")
    return {
        "role": job.role,
        "starting_model": start.folder and weights_digest(start.folder),
        "model": start.spec.network if start.folder is None else None,
        "design": start.spec.design or None,
        "data": labels.hexdigest(),
        "seed": job.loop.seed,
        **options,
        "options": tuning,
        "fonts": [folder.name for folder in job.options.fonts],
        "glyphs": job.options.glyphs and job.options.glyphs.name,
    }
