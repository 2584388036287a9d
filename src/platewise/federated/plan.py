"""What a server proposes to its sites. It holds names and numbers, never code."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

from platewise.errors import OptionError
from platewise.federated.errors import FederationError
from platewise.federated.privacy import Privacy

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Plan:
    steps: int
    """At each site in each round."""
    tuning: Mapping[str, float] = field(default_factory=dict)
    """Fields of `Tuning`, in place of the recipe's own values."""
    regions: tuple[str, ...] = ()
    secure: bool = True
    privacy: Privacy | None = None

    def describe(self) -> str:
        summing = "secure aggregation" if self.secure else "the server sees each update"
        if self.privacy is None:
            return f"weighted mean, no differential privacy; {summing}"
        kind = "adaptive clipping from" if self.privacy.adaptive else "fixed clipping at"
        return f"{kind} {self.privacy.clip:g}, noise multiplier {self.privacy.noise:.4g}; {summing}"

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT_VERSION, **asdict(self)}, sort_keys=True)

    @classmethod
    def from_json(cls, text: str) -> "Plan":
        try:
            fields = json.loads(text)
            if (version := fields["format"]) != FORMAT_VERSION:
                raise FederationError(f"the server speaks format {version!a}, which needs a newer platewise")
            privacy = Privacy(**fields["privacy"]) if fields["privacy"] else None
            return cls(
                int(fields["steps"]), fields["tuning"], tuple(fields["regions"]), bool(fields["secure"]), privacy
            )
        except (ValueError, KeyError, TypeError, OptionError) as error:
            raise FederationError(f"the server's plan makes no sense ({error!a})") from error
