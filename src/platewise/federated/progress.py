"""Everything that a server needs to go on after a kill, and its form as one safetensors file."""

import json
from dataclasses import asdict, dataclass, field

import numpy as np
from safetensors.numpy import load, save

from platewise.federated.weights import Vector
from platewise.training.state import Record


@dataclass
class Progress:
    weights: Vector
    kept: Vector
    """The latest weights that validated no worse than the start."""
    clip: float
    rounds: int = 0
    sums: int = 0
    """How many were asked for. Each costs privacy, even if its round had to be repeated."""
    record: Record = field(default_factory=Record)
    """Its steps are those of one site."""

    def to_bytes(self) -> bytes:
        numbers = {"clip": self.clip, "rounds": self.rounds, "sums": self.sums, "record": asdict(self.record)}
        text = np.frombuffer(json.dumps(numbers).encode(), np.uint8)
        return save({"weights": self.weights, "kept": self.kept, "numbers": text})

    @classmethod
    def from_bytes(cls, content: bytes) -> "Progress":
        saved = load(content)
        numbers = json.loads(saved["numbers"].tobytes())
        return cls(saved["weights"], saved["kept"], **numbers | {"record": Record(**numbers["record"])})
