"""A site: one long-lived Flower client, which runs the code installed here and nothing that the server sends."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from flwr.app import Context, Error, Message, RecordDict
from flwr.clientapp import ClientApp
from flwr.clientapp.typing import ClientAppCallable
from flwr.common import Code, FitRes, Status, ndarrays_to_parameters
from flwr.compat.common.recorddict_compat import fitres_to_recorddict

from platewise.datasets.loading import Dataset
from platewise.errors import ModelError, PlatewiseError
from platewise.federated.consent import Consent, Ledger
from platewise.federated.errors import FederationError, RoundError
from platewise.federated.keys import Keys
from platewise.federated.local import LocalTraining, set_up_shared, shared_recipe, validate
from platewise.federated.masking import Masking
from platewise.federated.messages import fields_of, from_bytes, holding, new_context, to_bytes
from platewise.federated.plan import Plan
from platewise.federated.starting import unpack_start
from platewise.federated.weights import LARGEST_CHANGE, Vector, check_update, load_vector
from platewise.reading.folders import CARD_FILE
from platewise.training.cluster import Cluster
from platewise.training.console import describe
from platewise.training.export import save_model
from platewise.training.loop import no_worse

# All that a server hears of a failure: an error's own words may hold a file name or a plate.
NO_UPDATE, STOPPED = "its training gave no sound update", "it has stopped, and says why on its own screen"


@dataclass(frozen=True)
class SiteOptions:
    consent: Consent = field(default_factory=Consent)
    validation: float = 0.1
    """The share of the site's pictures on which it judges the result for itself."""
    out: Path | None = None
    """Where to write the finished model."""
    cluster: Cluster = field(default_factory=lambda: Cluster(torch.device("cpu")))
    threads: int | None = None
    seed: int | None = None
    """For simulations. A real site's batches must not be predictable."""


class Site:
    def __init__(self, keys: Keys, data: Sequence[Dataset], options: SiteOptions, say: Callable[[str], None]) -> None:
        self.keys, self._data, self._options, self._say = keys, data, options, say
        self._ledger = Ledger(keys.folder, options.consent)
        self._offer = b""
        self._pending: tuple[Vector, float] | None = None
        self._masking: Masking | None = None
        self.finished = False
        self.failure: BaseException | None = None
        """Why this site has stopped."""
        self._app = ClientApp()
        self._app.query("enrol")(self._enrol)
        self._app.train("locally")(self._train)
        self._app.train(mods=[self._mask])(self._contribute)
        self._app.query("finish")(self._finish)

    def answer(self, request: bytes) -> bytes:
        message = from_bytes(request)
        try:
            if self.failure is None:
                return to_bytes(self._app(message, new_context()))
        except RoundError as error:
            self._say(f"sitting this round out: {error}")
        except Exception as error:
            known = isinstance(error, PlatewiseError | OSError)
            self.failure = error if known else FederationError(f"cannot do what the server asks ({error!a})")
        self._pending = self._masking = None
        return to_bytes(Message(Error(0, STOPPED if self.failure else NO_UPDATE), reply_to=message))

    def _enrol(self, message: Message, context: Context) -> Message:
        fields = fields_of(message)
        offer = _digest(fields)
        if not self._offer:
            self._accept(fields)
            self._offer = offer
        elif offer != self._offer:
            raise FederationError(
                "the server came back with another model or other settings; join again to accept them"
            )
        return Message(holding({"weight": self._weight}), reply_to=message)

    def _accept(self, fields: Mapping[str, Any]) -> None:
        options, plan = self._options, Plan.from_json(fields["plan"])
        options.consent.check(plan)
        start = unpack_start(fields, options.consent)
        self._say(f"training a {start.spec.network}: {plan.describe()}")
        setup = set_up_shared(plan, start, self._data, options.validation, options.threads, self._say)
        self._plan, self._spec = plan, start.spec
        self._training = LocalTraining(shared_recipe(setup), plan.steps, options.cluster, options.seed)
        self._weight = 1 if plan.privacy else len(setup.train)
        self._baseline = validate(self._training.recipe) if setup.held_out else {}

    def _train(self, message: Message, context: Context) -> Message:
        fields, size = fields_of(message), len(self._training.learnt)
        self._masking = Masking(self.keys, self._offer + _digest(fields), None if self._plan.privacy else self._weight)
        self._clip = float(fields["clip"])
        if not 0 < self._clip < np.inf:
            raise FederationError(f"the server's clipping norm of {self._clip} makes no sense")
        try:
            update, loss = self._training.train(_weights_in(fields), fields["done"], fields["rounds"])
            check_update(update, size)
            if not np.isfinite(loss):
                raise RoundError("the loss is NaN or infinite")
        except (RoundError, ModelError) as error:
            self._training.forget()
            if self._plan.privacy is None:
                raise RoundError(str(error)) from error
            self._say(f"sending noise alone: {error}")  # to stay away would tell something of the data
            update, loss = np.zeros(size), 0.0
        else:
            norm = np.linalg.norm(update)
            self._say(f"round {fields['done'] + 1} of {fields['rounds']}: loss {loss:.3f}, update norm {norm:.3g}")
        self._pending = update, loss
        return Message(RecordDict(), reply_to=message)

    def _mask(self, message: Message, context: Context, contribute: ClientAppCallable) -> Message:
        if self._masking is None:
            raise FederationError("the server asked for an update outside a round")
        return self._masking(message, context, contribute) if self._plan.secure else contribute(message, context)

    def _contribute(self, message: Message, context: Context) -> Message:
        if self._pending is None or self._masking is None:
            raise FederationError("the server asked for one update twice")  # two sums would differ by a single site
        (update, loss), self._pending = self._pending, None
        if privacy := self._plan.privacy:
            spent = self._ledger.spend(privacy.noise)
            self._say(f"epsilon {spent:.4g} at delta {self._options.consent.delta:g}, over all runs with these keys")
            sharers = self._masking.threshold if self._plan.secure else 1
            vector = privacy.protect(update, self._training.learnt, self._clip, sharers)
        else:
            vector = np.append(update, np.clip(loss, -LARGEST_CHANGE, LARGEST_CHANGE))
        result = FitRes(Status(Code.OK, ""), ndarrays_to_parameters([vector]), self._weight, {})
        return Message(fitres_to_recorddict(result, keep_input=False), reply_to=message)

    def _finish(self, message: Message, context: Context) -> Message:
        fields, network = fields_of(message), self._training.network
        load_vector(network, _weights_in(fields))
        if self._baseline:
            self._say(f"on this site's held-out pictures, the starting model: {describe(self._baseline)}")
            figures = validate(self._training.recipe)
            worse = "" if no_worse(figures, self._baseline, self._training.recipe) else ", which is WORSE here"
            self._say(f"the federated model{worse}: {describe(figures)}")
        if out := self._options.out:
            save_model(out, network.eval(), self._spec)
            (out / CARD_FILE).write_text(fields["card"], encoding="utf-8")
        self.finished = True
        return Message(RecordDict(), reply_to=message)


def _weights_in(fields: Mapping[str, Any]) -> Vector:
    return np.frombuffer(fields["weights"], "<f4").astype(np.float64)


def _digest(fields: Mapping[str, Any]) -> bytes:
    text = json.dumps(dict(fields), sort_keys=True, default=lambda content: hashlib.sha256(content).hexdigest())
    return hashlib.sha256(text.encode()).digest()
