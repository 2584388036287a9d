"""Everything that a run needs to go on after a kill, and its form as one safetensors file."""

import json
from dataclasses import asdict, dataclass, field

import safetensors.torch
import torch
from torch import Tensor

from platewise.training.averaging import MovingAverage, changing_tensors
from platewise.training.recipe import Figures, Recipe


@dataclass
class Record:
    """How far a run has come."""

    step: int = 0
    epochs: float = 0.0
    seconds: float = 0.0
    progress: float = 0.0
    """The position in the schedule, from 0 to 1."""
    history: list[Figures] = field(default_factory=list)
    """The points of the curves."""
    baseline: Figures = field(default_factory=dict)
    """The starting model's validation figures."""
    kept: Figures = field(default_factory=dict)
    """Those of the weights that are the run's result so far."""
    kept_step: int = 0
    hardware: list[str] = field(default_factory=list)

    def outcome(self) -> str:
        state = "finished" if self.progress == 1 else f"paused at {self.progress:.0%}; the same command resumes it"
        if self.kept_step == self.step:
            return f"The run is {state}. The model has its averaged weights from step {self.step:,}."
        kept = f"has those from step {self.kept_step:,} of {self.step:,}" if self.kept_step else "is unchanged"
        return f"The run is {state}. Its last weights validated worse than the start, so the model {kept}."


class State:
    def __init__(self, recipe: Recipe) -> None:
        self.network = recipe.network
        self.optimisers = recipe.optimisers()
        self.average = MovingAverage(self.network)
        self.kept = {name: tensor.clone() for name, tensor in changing_tensors(self.network).items()}
        self.record = Record()

    def keep_average(self, figures: Figures) -> None:
        for name, tensor in changing_tensors(self.average.network).items():
            self.kept[name].copy_(tensor)
        self.record.kept, self.record.kept_step = figures, self.record.step

    def to_bytes(self) -> bytes:
        """The record travels as JSON in the same file, so that it can never disagree with the weights."""
        tensors = self._weights()
        for number, optimiser in enumerate(self.optimisers):
            for index, moments in optimiser.state_dict()["state"].items():
                tensors |= {f"optimiser/{number}/{index}/{name}": moment for name, moment in moments.items()}
        tensors["record"] = torch.frombuffer(bytearray(json.dumps(asdict(self.record)), "utf-8"), dtype=torch.uint8)
        return safetensors.torch.save({name: tensor.cpu().contiguous() for name, tensor in tensors.items()})

    def restore(self, content: bytes) -> None:
        saved = safetensors.torch.load(content)
        self.record = Record(**json.loads(saved["record"].numpy().tobytes()))
        for name, tensor in self._weights().items():
            tensor.copy_(saved[name])
        for number, optimiser in enumerate(self.optimisers):
            weights = [weight for group in optimiser.param_groups for weight in group["params"]]
            moments: dict[int, dict[str, Tensor]] = {}
            for key, moment in saved.items():
                if key.startswith(f"optimiser/{number}/"):
                    index, name = key.split("/")[2:]
                    moments.setdefault(int(index), {})[name] = _laid_out_like(weights[int(index)], moment)
            optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})

    def _weights(self) -> dict[str, Tensor]:
        parts = {
            "live": changing_tensors(self.network),
            "average": changing_tensors(self.average.network),
            "kept": self.kept,
        }
        return {f"{part}/{name}": tensor for part, tensors in parts.items() for name, tensor in tensors.items()}


def _laid_out_like(weight: Tensor, moment: Tensor) -> Tensor:
    """Fused optimisers walk a weight and its moments in memory order, and files do not keep channels last."""
    return torch.empty_like(weight).copy_(moment) if moment.shape == weight.shape else moment
