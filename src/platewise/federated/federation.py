"""What a server's user asks for."""

from dataclasses import dataclass, field
from pathlib import Path

import torch

from platewise.errors import OptionError
from platewise.federated.masking import FEWEST_SITES
from platewise.federated.plan import Plan
from platewise.reading.folders import ModelName, ModelSpec, Role, find_model
from platewise.training.models import Design, Start, choose_start, model_named


@dataclass(frozen=True)
class Federation:
    plan: Plan
    rounds: int
    out: Path
    model: str | None = None
    start: ModelName = None
    design: Design = field(default_factory=dict)
    scratch: bool = False
    seed: int = 0
    keep_last: bool = False
    most_epsilon: float | None = None
    """The run ends early if repeated rounds would take it past this."""
    fewest_sites: int | None = None
    """With which a round counts. The default is three, or all if there are fewer."""
    threads: int | None = None

    @property
    def role(self) -> Role:
        if self.model is not None:
            return model_named(self.model).role
        if self.start is None:
            raise OptionError("name what to train: --model cell-detector, row-reader, unet or another, or --from")
        return ModelSpec.load(find_model(self.start)).role

    def choose_start(self) -> Start:
        torch.manual_seed(self.seed)
        return choose_start(self.role, self.model, self.start, self.design, self.scratch)

    def quorum(self, sites: int) -> int:
        fewest = self.fewest_sites or min(sites, FEWEST_SITES)
        if not 1 <= fewest <= sites:
            raise OptionError(f"a round needs {max(fewest, 1)} sites, and there are {sites}")
        if self.plan.secure and fewest < FEWEST_SITES:
            raise OptionError(
                f"secure aggregation needs {FEWEST_SITES} sites or more in a round; "
                "to let the server see each site's update, give --no-secure-aggregation"
            )
        return fewest
