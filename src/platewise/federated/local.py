"""A site's own training: the model's usual recipe in the usual loop, a round at a time."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from platewise.datasets.loading import Dataset
from platewise.datasets.sample import Sample
from platewise.errors import DataError, ModelError
from platewise.federated.plan import Plan
from platewise.federated.weights import Vector, learnt_places, load_vector, to_vector
from platewise.text.alphabet import Alphabet
from platewise.training.cluster import Cluster
from platewise.training.job import Job, set_up
from platewise.training.loop import LoopSettings, fit
from platewise.training.models import Start, model_named
from platewise.training.options import RecipeOptions
from platewise.training.recipe import Batch, Figures, Forward, Recipe
from platewise.training.schedule import Budget
from platewise.training.setup import Setup


def set_up_shared(
    plan: Plan,
    start: Start,
    data: Sequence[Dataset],
    validation: float,
    threads: int | None,
    say: Callable[[str], None],
) -> Setup:
    options = RecipeOptions(plan.tuning, validation=validation, regions=plan.regions)
    job = Job(start.spec.role, data, Path(), LoopSettings(Budget(steps=plan.steps)), options=options, threads=threads)
    return set_up(job, start, say)


def shared_recipe(setup: Setup) -> Recipe:
    """The model's recipe, on those pictures that leave the shared model's shape as it is."""
    spec = setup.spec
    if spec.role == "reader":
        _leave_out_new_characters(setup)
    if not setup.train:
        raise DataError("no picture to learn from")
    recipe = model_named(spec.network).recipe(setup)
    if setup.spec != spec:
        raise ModelError(f"these pictures would change the shape of the {spec.network}, which all sites must share")
    return recipe


def _leave_out_new_characters(setup: Setup) -> None:
    """An alphabet that grew from a site's labels would give them away, and no longer fit the other sites'."""
    alphabet = Alphabet(setup.spec.alphabet)

    def unknown(sample: Sample) -> set[str]:
        return {token for text in sample.texts for token in alphabet.split(text)}.difference(alphabet.tokens)

    if odd := [found for found in map(unknown, [*setup.train, *setup.held_out]) if found]:
        characters = " ".join(sorted(set().union(*odd)))
        setup.say(f"left out {len(odd):,} pictures with characters that the shared reader lacks: {characters}")
        setup.train = [sample for sample in setup.train if not unknown(sample)]
        setup.held_out = [sample for sample in setup.held_out if not unknown(sample)]


def validate(recipe: Recipe) -> Figures:
    with torch.no_grad():
        return recipe.validate(recipe.network.eval())


class LocalTraining(Recipe):
    """Makes the rounds one run: the schedule, the optimisers' moments and the starting model last across them."""

    def __init__(self, recipe: Recipe, steps: int, cluster: Cluster, seed: int | None) -> None:
        self.recipe, self.network, self.draw_batch = recipe, recipe.network, recipe.draw_batch
        self.batches_per_epoch, self.learning_rate = recipe.batches_per_epoch, recipe.learning_rate
        self._settings, self._cluster = LoopSettings(Budget(steps=steps), keep_last=True), cluster
        self._rng = np.random.default_rng(seed)
        self._done, self._rounds = 0, 1
        self.network.to(cluster.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        recipe.prepare()
        self._modes = [(module, module.training) for module in self.network.modules()]
        self.learnt = learnt_places(self.network)
        self._optimisers = recipe.optimisers()

    def train(self, weights: Vector, done: int, rounds: int) -> tuple[Vector, float]:
        """The round after `done` of `rounds`, from the shared weights. Returns their change, and the mean loss."""
        load_vector(self.network, weights)
        before, self._done, self._rounds = to_vector(self.network), done, rounds
        record = fit(self, replace(self._settings, seed=int(self._rng.integers(2**62))), cluster=self._cluster)
        terms = [[value for name, value in point.items() if name.endswith("_loss")] for point in record.history]
        loss = fmean([sum(each) for each in terms if each] or [np.nan])
        return np.where(self.learnt, to_vector(self.network) - before, 0), loss

    def forget(self) -> None:
        """After a round that went wrong, the moments may hold what made it so."""
        self._optimisers = self.recipe.optimisers()

    def losses(self, forward: Forward, batch: Batch, average: nn.Module) -> dict[str, Tensor]:
        return self.recipe.losses(forward, batch, average)

    def optimisers(self) -> list[Optimizer]:
        return self._optimisers

    def rate_factor(self, step: int, progress: float) -> float:
        earlier = self._done * int(self._settings.budget.steps)
        return self.recipe.rate_factor(earlier + step, (self._done + progress) / self._rounds)

    def prepare(self) -> None:
        for module, training in self._modes:
            module.training = training
