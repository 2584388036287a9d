"""What a user can choose about a recipe."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Tuning:
    """The numbers whose best values depend on the model, and on whether it starts from scratch."""

    batch: int
    """Pictures in a step, in each process."""
    learning_rate: float
    synthetic: float
    """The share of a batch that carries a plate made by the generator."""
    freeze: int = 0
    """How many of the network's first stages stay as they are."""
    anchor: float = 0.0
    """How far synthetic plates are read after the starting model (1), and not after their labels (0)."""


@dataclass(frozen=True)
class RecipeOptions:
    tuning: Mapping[str, float] = field(default_factory=dict)
    """Fields of `Tuning`, in place of the recipe's own values."""
    scratch: bool = False
    validation: float = 0.1
    """The share of the data to hold out, where it has no validation split of its own."""
    regions: tuple[str, ...] = ()
    """Whose formats synthetic plates follow; with none, the whole world's."""
    shapes: Mapping[str, float] = field(default_factory=dict)
    """Factors on the generator's usual shares of its kinds of plate."""
    fonts: tuple[Path, ...] = ()
    glyphs: Path | None = None
