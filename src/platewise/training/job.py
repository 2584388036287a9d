"""From labelled pictures to a model folder: what `platewise train` does."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import cv2
import torch

from platewise.datasets.loading import Dataset
from platewise.datasets.placing import place_texts
from platewise.datasets.sample import Sample
from platewise.datasets.splits import train_and_val
from platewise.networks.registry import build_network
from platewise.reading.folders import CARD_FILE, ModelName, ModelSpec, Role, locate_model
from platewise.reading.pipeline import Pipeline
from platewise.reading.workers import cores
from platewise.training.card import model_card, weights_digest
from platewise.training.cluster import join_cluster
from platewise.training.console import Console
from platewise.training.detector.recipe import DetectorRecipe
from platewise.training.export import load_network, save_model
from platewise.training.loop import LoopSettings, fit
from platewise.training.options import RecipeOptions
from platewise.training.reader.recipe import ReaderRecipe
from platewise.training.recipe import Recipe
from platewise.training.run_folder import RunFolder
from platewise.training.setup import Setup
from platewise.training.state import Record

RECIPES: dict[str, Callable[[Setup], Recipe]] = {"cell-detector": DetectorRecipe, "row-reader": ReaderRecipe}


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


def train(job: Job, *, quiet: bool = False) -> Record | None:
    """Run or resume the job, and write its model. Under `torchrun`, all but the leading process return None."""
    start = locate_model(job.start, job.role)
    if job.threads:
        torch.set_num_threads(job.threads)
        cv2.setNumThreads(job.threads)
    with join_cluster(job.device) as cluster, closing(Console(quiet or not cluster.leads)) as console:
        samples = [sample for dataset in job.data for sample in dataset.samples]
        folder = RunFolder(job.out, _identity(job, start, samples), console.show)
        with folder.claim() if cluster.leads else nullcontext():
            setup = _set_up(job, start, samples, console)
            recipe = RECIPES[setup.spec.network](setup)
            record = fit(recipe, job.loop, folder, cluster)
            if not cluster.leads:
                return None
            save_model(job.out, recipe.network, setup.spec)
            folder.write(CARD_FILE, model_card(setup, record, job.loop, start).encode())
            return record


def _set_up(job: Job, start: Path, samples: Sequence[Sample], console: Console) -> Setup:
    seed = job.loop.seed
    torch.manual_seed(seed)
    spec = ModelSpec.load(start)
    network = build_network(spec) if job.options.scratch else load_network(start)[0]
    samples = _with_boxes(samples, job, console)
    learnt, held_out = train_and_val(samples, val=job.options.validation, seed=seed)
    setup = Setup(network, spec, learnt, held_out, job.options, seed, job.threads or cores(), console.say)
    setup.facts["data"] = ", ".join(Path(dataset.path).resolve().name for dataset in job.data)
    return setup


def _with_boxes(samples: Sequence[Sample], job: Job, console: Console) -> list[Sample]:
    """Find the plates in photos whose labels give only texts."""
    placed = place_texts(samples, Pipeline(threads=job.threads))
    for sample in placed:
        if not sample.labelled and sample.unplaced_texts:
            console.say(f"left out {sample.location}: its plate was not found; give it a box")
    return [sample for sample in placed if sample.labelled or not sample.unplaced_texts]


def _identity(job: Job, start: Path, samples: Sequence[Sample]) -> dict[str, Any]:
    """What makes two commands one run. The budget, the hardware and where the files lie may change between sittings."""
    labels = hashlib.sha256()
    for sample in samples:
        plates = [(plate.box, plate.quad, plate.text, plate.rows) for plate in sample.plates]
        labels.update(ascii((sample.image, plates, sample.unplaced_texts, sample.group, sample.split)).encode())
    options = asdict(job.options)
    tuning = options.pop("tuning")
    return {
        "role": job.role,
        "starting_model": weights_digest(start),
        "data": labels.hexdigest(),
        "seed": job.loop.seed,
        **options,
        "options": tuning,
        "fonts": [folder.name for folder in job.options.fonts],
        "glyphs": job.options.glyphs and job.options.glyphs.name,
    }
