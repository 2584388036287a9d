"""The one training loop."""

import math
import time
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from statistics import fmean

import numpy as np
import torch
from torch import nn

from platewise.errors import ModelError
from platewise.networks.precision import mixed_precision
from platewise.training.batches import stream_batches
from platewise.training.cluster import Cluster
from platewise.training.recipe import Batch, Figures, Forward, Recipe
from platewise.training.schedule import Budget
from platewise.training.state import Record, State

CURVE_POINTS = 100
VALIDATIONS = 10
LARGEST_GRADIENT_NORM = 5.0
MOST_BAD_STEPS_IN_A_ROW = 10


@dataclass(frozen=True)
class LoopSettings:
    budget: Budget
    seed: int = 0
    workers: int | None = None
    """Processes that draw batches. The default is none on a CPU, and the spare cores beside a GPU."""
    echo: int = 1
    """How often each batch is used."""
    compile: bool = False
    pause_after_minutes: float = math.inf
    """Ends this sitting, not the schedule."""
    keep_last: bool = False
    """Keep the last weights even if they validate worse than the first."""
    checkpoint_seconds: float = 30.0


class Journal:
    """Where the leading process keeps and shows a run. This one keeps and shows nothing."""

    def last_checkpoint(self) -> bytes | None:
        return None

    def save(self, checkpoint: bytes, record: Record) -> None:
        pass

    def show(self, record: Record) -> None:
        pass


def fit(
    recipe: Recipe, settings: LoopSettings, journal: Journal | None = None, cluster: Cluster | None = None
) -> Record:
    """Train, and leave in `recipe.network` the latest averaged weights that validate no worse than its first."""
    return _Loop(recipe, settings, journal or Journal(), cluster or Cluster(torch.device("cpu"))).run()


class _Loop:
    def __init__(self, recipe: Recipe, settings: LoopSettings, journal: Journal, cluster: Cluster) -> None:
        self.recipe, self.settings, self.journal, self.cluster = recipe, settings, journal, cluster
        recipe.network.to(cluster.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        recipe.prepare()
        self.state = State(recipe)
        self.weights = [weight for weight in recipe.network.parameters() if weight.requires_grad]
        self.forward = _fast_forward(recipe.network, cluster.device, settings.compile)
        self.recent_losses: dict[str, list[float]] = defaultdict(list)
        self.bad_steps = 0

    def run(self) -> Record:
        record = self._resume()
        if record.progress < 1:
            self._train(record)
        self.state.restore(self.cluster.leaders_bytes(self.state.to_bytes()))  # only the leader knows what is kept
        self.recipe.network.load_state_dict(self.state.kept, strict=False)
        self.recipe.network.eval()
        return self.state.record

    def _resume(self) -> Record:
        checkpoint = self.journal.last_checkpoint() if self.cluster.leads else b""
        if checkpoint is None:
            self.state.record.baseline = self.state.record.kept = self._validate()
            self.state.record.history.append({"step": 0, "minutes": 0.0, **self.state.record.baseline})
            checkpoint = self.state.to_bytes()
        self.state.restore(self.cluster.leaders_bytes(checkpoint))
        record = self.state.record
        record.progress = self.settings.budget.spent(record.step, record.epochs, record.seconds)
        if record.progress == 1 and self.cluster.leads and record.kept_step != record.step:
            self._note(record, validate=True)  # the budget may have been cut, or `keep_last` added
            self.journal.save(self.state.to_bytes(), record)
        return record

    def _train(self, record: Record) -> None:
        settings, cluster = self.settings, self.cluster
        if cluster.hardware not in record.hardware:
            record.hardware.append(cluster.hardware)
        if cluster.leads:
            self.journal.show(record)
        began, earlier_seconds, saved_at = time.monotonic(), record.seconds, 0.0
        first_step = record.step
        draw, workers = self.recipe.draw_batch, cluster.spare_cores if settings.workers is None else settings.workers
        with closing(stream_batches(draw, cluster, settings.seed, first_step, workers, settings.echo)) as feed:
            for batch in feed:
                self._step(batch, record)
                if settings.compile and record.step == first_step:  # or compiling would use up the warm-up
                    began = time.monotonic()
                # All processes follow the leader's clock, or they would stop at different steps.
                (elapsed,) = cluster.leaders_numbers(time.monotonic() - began)
                before = record.progress
                record.step += 1
                record.epochs += cluster.size / self.recipe.batches_per_epoch
                record.seconds = earlier_seconds + elapsed
                record.progress = settings.budget.spent(record.step, record.epochs, record.seconds)
                stop = record.progress == 1 or elapsed >= settings.pause_after_minutes * 60
                if cluster.leads:
                    if stop or passed_mark(before, record.progress, CURVE_POINTS):
                        self._note(record, validate=stop or passed_mark(before, record.progress, VALIDATIONS))
                    if stop or elapsed - saved_at >= settings.checkpoint_seconds:
                        self.journal.save(self.state.to_bytes(), record)
                        saved_at = elapsed
                    self.journal.show(record)
                if stop:
                    return

    def _step(self, batch: Batch, record: Record) -> None:
        torch.manual_seed(np.random.default_rng([self.settings.seed, self.cluster.rank, record.step]).integers(2**62))
        losses = self.recipe.losses(self.forward, batch, self.state.average.network)
        terms = torch.stack(list(losses.values()))
        self.recipe.network.zero_grad()
        terms.sum().backward()
        for weight in self.weights:
            if weight.grad is None:  # a branch that this batch did not use; other processes may have
                weight.grad = torch.zeros_like(weight)
        terms = terms.detach()
        self.cluster.average([terms, *(weight.grad for weight in self.weights if weight.grad is not None)])
        if not nn.utils.clip_grad_norm_(self.weights, LARGEST_GRADIENT_NORM).isfinite():
            self.bad_steps += 1
            if self.bad_steps >= MOST_BAD_STEPS_IN_A_ROW:
                raise ModelError(f"training diverged at step {record.step}: start again with a lower --learning-rate")
            return
        self.bad_steps = 0
        rate = self.recipe.learning_rate * self.recipe.rate_factor(record.step, record.progress)
        for optimiser in self.state.optimisers:
            for group in optimiser.param_groups:
                group["lr"] = rate * group.get("haste", 1)
            optimiser.step()
        self.state.average.update(record.step)
        if self.cluster.leads:
            for name, value in zip(losses, terms.tolist(), strict=True):
                self.recent_losses[f"{name}_loss"].append(value)

    def _note(self, record: Record, validate: bool) -> None:
        figures = self._validate() if validate else {}
        if validate and (self.settings.keep_last or no_worse(figures, record.baseline, self.recipe)):
            self.state.keep_average(figures)
        losses = {name: fmean(values) for name, values in self.recent_losses.items()}
        record.history.append({"step": record.step, "minutes": record.seconds / 60, **losses, **figures})
        self.recent_losses.clear()

    def _validate(self) -> Figures:
        with torch.no_grad():
            return self.recipe.validate(self.state.average.network)


def no_worse(figures: Figures, baseline: Figures, recipe: Recipe) -> bool:
    return all(figures[name] >= baseline[name] - slack for name, slack in recipe.tolerances.items() if name in figures)


def passed_mark(before: float, after: float, marks: int) -> bool:
    return int(after * marks) > int(before * marks)


def _fast_forward(network: nn.Module, device: torch.device, compiled: bool) -> Forward:
    # The networks are so small that launching their kernels takes longer than running them: replay CUDA graphs.
    run = torch.compile(network, mode="reduce-overhead") if compiled else network
    return mixed_precision(device)(run)
