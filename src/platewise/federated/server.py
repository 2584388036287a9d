"""The server: it runs the rounds, checks each mean, and writes the model."""

import json
import time
from collections.abc import Sequence

import numpy as np

from platewise.datasets.loading import Dataset
from platewise.errors import ModelError
from platewise.federated.card import federated_card, outcome
from platewise.federated.errors import FederationError, RoundError
from platewise.federated.federation import Federation
from platewise.federated.links import Hub, Link
from platewise.federated.local import set_up_shared, shared_recipe, validate
from platewise.federated.masking import threshold_for
from platewise.federated.messages import ENROL, FINISH, TRAIN, fields_of, holding
from platewise.federated.privacy import epsilon
from platewise.federated.progress import Progress
from platewise.federated.starting import mark_trained, pack_start
from platewise.federated.summing import plain_mean, secure_mean
from platewise.federated.weights import Vector, check_update, load_vector, to_vector
from platewise.reading.folders import CARD_FILE
from platewise.training.card import weights_digest
from platewise.training.console import describe
from platewise.training.export import save_model
from platewise.training.loop import VALIDATIONS, no_worse, passed_mark
from platewise.training.recipe import Figures, Recipe
from platewise.training.run_folder import RunFolder

MOST_ATTEMPTS = 5


class Server:
    def __init__(self, federation: Federation, hub: Hub, held_out: Sequence[Dataset] = (), data: str = "") -> None:
        """`held_out` are the server's own pictures to validate on. `data` tells simulations on other pictures apart."""
        self.federation, self.plan, self.hub = federation, federation.plan, hub
        self._quorum, self._start = federation.quorum(hub.expected), federation.choose_start()
        self._offer = holding({"plan": self.plan.to_json(), **pack_start(self._start)})
        self._weights: dict[Link, int] = {}
        """Of the enrolled sites' updates in the mean."""
        start = self._start
        identity = {
            "federated": True,
            "model": start.spec.network,
            "starting_model": start.folder and weights_digest(start.folder),
            "design": start.spec.design,
            "scratch": start.is_new,
            "seed": federation.seed,
            "data": data,
            **{name: value for name, value in json.loads(self.plan.to_json()).items() if name != "format"},
        }
        self._folder = RunFolder(federation.out, identity, lambda record: None)
        self._judge: Recipe | None = None
        if held_out:
            setup = set_up_shared(self.plan, start, held_out, 0.0, federation.threads, lambda line: None)
            setup.train = setup.held_out = setup.held_out or setup.train  # a recipe needs both; this one never trains
            self._judge = shared_recipe(setup)

    def run(self) -> str:
        """Run or resume, and say how it ended."""
        with self._folder.claim():
            self.progress = progress = self._resume()
            if self._rounds_remain():
                self.hub.say(f"training a {self._start.spec.network}: {self.plan.describe()}")
                self.hub.wait_for(self.hub.expected, patiently=False)
            failures = 0
            while self._rounds_remain():
                self._gather()
                try:
                    self._round()
                    failures = 0
                except RoundError as error:
                    failures += 1
                    if failures == MOST_ATTEMPTS:
                        raise FederationError(
                            f"round {progress.rounds + 1} failed {failures} times: {error}; the same command resumes it"
                        ) from error
                    self.hub.say(f"round {progress.rounds + 1} is repeated: {error}")
            self._finish()
        return outcome(self.federation, progress)

    def _resume(self) -> Progress:
        if checkpoint := self._folder.last_checkpoint():
            progress = Progress.from_bytes(checkpoint)
            self.hub.say(f"resuming after round {progress.rounds}")
            return progress
        weights = to_vector(self._start.network)
        progress = Progress(weights, weights, self.plan.privacy.clip if self.plan.privacy else 1.0)
        progress.record.baseline = progress.record.kept = baseline = self._validate(weights)
        progress.record.history.append({"step": 0, "minutes": 0.0, **baseline})
        if baseline:
            self.hub.say(f"starting model: {describe(baseline)}")
        return progress

    def _rounds_remain(self) -> bool:
        privacy, limit = self.plan.privacy, self.federation.most_epsilon
        if privacy and limit and epsilon({privacy.noise: self.progress.sums + 1}, privacy.delta) > limit:
            return False
        return self.progress.rounds < self.federation.rounds

    def _gather(self) -> None:
        self._enrol()
        while len(self._weights) < self._quorum:
            self.hub.wait_for(self._quorum, patiently=True)
            self._enrol()

    def _enrol(self) -> None:
        """Give newcomers the plan and the starting model."""
        newcomers = [link for link in self.hub.links() if link not in self._weights]
        replies = self.hub.ask(newcomers, ENROL, self._offer)
        for link in newcomers:
            weight = fields_of(replies[link]).get("weight") if link in replies else None
            if isinstance(weight, int) and weight > 0:
                self._weights[link] = 1 if self.plan.privacy else weight
            else:
                link.close()
        self._weights = {link: self._weights[link] for link in self.hub.links() if link in self._weights}

    def _round(self) -> None:
        progress, began = self.progress, time.monotonic()
        fields = {"done": progress.rounds, "rounds": self.federation.rounds, "clip": progress.clip}
        trained = self.hub.ask(self._weights, TRAIN, holding({"weights": _packed(progress.weights), **fields}))
        mean, sites = self._mean({link: self._weights[link] for link in trained})
        figures: Figures = {"sites": sites}
        if privacy := self.plan.privacy:
            figures |= {"clip": progress.clip, "epsilon": epsilon({privacy.noise: progress.sums}, privacy.delta)}
            update, progress.clip = privacy.read(mean, progress.clip)
        else:
            update, figures["loss"] = mean[:-1], float(mean[-1])
        progress.weights = progress.weights + update
        progress.rounds += 1
        progress.record.seconds += time.monotonic() - began
        self._note(figures | {"update_norm": float(np.linalg.norm(update))})

    def _mean(self, weights: dict[Link, int]) -> tuple[Vector, int]:
        self._require_quorum(len(weights))
        size = len(self.progress.weights) + 1  # the last number is the loss, or the vote on the clipping norm
        self.progress.sums += 1
        if self.plan.privacy:
            self._save()
        if self.plan.secure:
            # The sites size their noise for the smallest sum that can be unmasked, so privacy allows no smaller one.
            threshold = len(weights) if self.plan.privacy else max(self._quorum, threshold_for(len(weights)))
            mean, sites = secure_mean(self.hub, weights, size, threshold)
        else:
            mean, sites = plain_mean(self.hub, weights, size)
        self._require_quorum(sites)
        check_update(mean, size)
        return mean, sites

    def _require_quorum(self, sites: int) -> None:
        if sites < self._quorum:
            raise RoundError(f"only {sites} of the {self._quorum} sites needed gave an update")

    def _note(self, figures: Figures) -> None:
        progress, record, rounds = self.progress, self.progress.record, self.federation.rounds
        before, record.progress = record.progress, progress.rounds / rounds
        record.step = progress.rounds * self.plan.steps
        if self._judge is None or passed_mark(before, record.progress, VALIDATIONS) or not self._rounds_remain():
            figures |= self._keep_if_no_worse()
        record.history.append({"step": record.step, "minutes": record.seconds / 60, **figures})
        self._save()
        others = {name: value for name, value in figures.items() if name != "sites"}
        self.hub.say(f"round {progress.rounds} of {rounds}, {figures['sites']} sites: {describe(others)}")

    def _keep_if_no_worse(self) -> Figures:
        progress, record, judge = self.progress, self.progress.record, self._judge
        figures = self._validate(progress.weights)
        if (
            judge is None
            or self.federation.keep_last
            or not record.baseline
            or no_worse(figures, record.baseline, judge)
        ):
            progress.kept, record.kept, record.kept_step = progress.weights, figures, record.step
        return figures

    def _validate(self, weights: Vector) -> Figures:
        if self._judge is None:
            return {}
        load_vector(self._start.network, weights)
        return validate(self._judge)

    def _save(self) -> None:
        self._folder.save(self.progress.to_bytes(), self.progress.record)

    def _finish(self) -> None:
        progress, start = self.progress, self._start
        if progress.record.kept_step != progress.record.step:  # the rounds may have been cut, or `keep_last` added
            self._keep_if_no_worse()
        self._save()
        card = federated_card(self.federation, start, progress)
        if self._weights:
            self._enrol()
        self.hub.ask(self._weights, FINISH, holding({"weights": _packed(progress.kept), "card": card}))
        load_vector(start.network, progress.kept)
        mark_trained(start)
        try:
            save_model(self.federation.out, start.network.eval(), start.spec)
        except ModelError as error:  # weights that are all noise give outputs which rounding alone decides
            raise ModelError(f"{outcome(self.federation, progress)} No model is written: {error}") from error
        self._folder.write(CARD_FILE, card.encode())


def _packed(weights: Vector) -> bytes:
    return weights.astype("<f4").tobytes()
