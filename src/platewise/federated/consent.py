"""What a site's user has agreed to. The server cannot change it."""

import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from platewise.errors import DataError
from platewise.federated.errors import FederationError
from platewise.federated.plan import Plan
from platewise.federated.privacy import Privacy, epsilon
from platewise.reading.folders import ModelSpec
from platewise.training.models import Design, model_named
from platewise.writing import write_atomically

FORMAT_VERSION = 1
LEDGER_FILE = "privacy.json"


@dataclass(frozen=True)
class Consent:
    waives_secure_aggregation: bool = False
    most_epsilon: float | None = None
    """Demands differential privacy, and limits its cost over all runs with the same keys."""
    delta: float = Privacy.delta
    base: str | None = None
    """Where this site has the pretrained network under an adapter."""
    trusts_base: bool = False
    """Takes the server's word for that, as in a simulation, where one user is both."""

    def check(self, plan: Plan) -> None:
        if not (plan.secure or self.waives_secure_aggregation):
            raise FederationError(
                "the server would see this site's own updates; to allow that, join with --no-secure-aggregation"
            )
        if self.most_epsilon is not None and plan.privacy is None:
            raise FederationError("--max-epsilon demands differential privacy, and the server's run has none")

    def own_design(self, spec: ModelSpec) -> Design:
        """A server must not choose what a site downloads, or which of its folders it opens."""
        usual = model_named(spec.network).design.get("base")
        if self.base is not None and "base" in spec.design:
            return spec.design | {"base": self.base}
        if (wanted := spec.design.get("base", usual)) != usual and not self.trusts_base:
            raise FederationError(f"the server's model adapts {wanted!a}; name this site's copy of that with --base")
        return spec.design


class Ledger:
    """A site's own count of the noisy updates that it has sent, which outlasts runs and restarts."""

    def __init__(self, folder: Path, consent: Consent) -> None:
        self._path, self._consent = folder / LEDGER_FILE, consent

    def spend(self, noise: float) -> float:
        """Count an update before it leaves, and return epsilon so far."""
        with FileLock(self._path.with_suffix(".lock")):
            releases = self._releases() + Counter({noise: 1})
            spent, limit = epsilon(releases, self._consent.delta), self._consent.most_epsilon
            if limit is not None and spent > limit:
                raise FederationError(
                    f"another round would bring epsilon to {spent:.4g}, over --max-epsilon {limit:g} (see {self._path})"
                )
            write_atomically(self._path, json.dumps({"format": FORMAT_VERSION, "sent": [*releases.items()]}).encode())
        return spent

    def _releases(self) -> Counter[float]:
        if not self._path.exists():
            return Counter()
        try:
            fields = json.loads(self._path.read_bytes())
            if fields["format"] != FORMAT_VERSION:
                raise DataError(f"{self._path}: format {fields['format']!r} needs a newer platewise")
            return Counter({float(noise): int(count) for noise, count in fields["sent"]})
        except (ValueError, KeyError, TypeError) as error:
            raise DataError(f"{self._path}: not a count of the privacy spent ({error!r})") from error
