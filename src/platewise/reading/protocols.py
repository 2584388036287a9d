"""What the pipeline asks of a detector and of a reader. Both are called from several threads at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from platewise.imaging.geometry import Box, Quad
from platewise.imaging.picture import Picture
from platewise.text.hypothesis import Hypothesis


@dataclass(frozen=True, slots=True)
class Detection:
    """Where a plate may be."""

    box_xyxy: Box
    score: float
    corners: Quad | None = None


@dataclass(frozen=True, slots=True)
class Reading:
    """What a reader made of one look at one plate."""

    hypotheses: Sequence[Hypothesis]
    """Best first."""
    corners: Quad | None = None
    """Where the reader saw the plate's corners, in pixels of the picture."""


@runtime_checkable
class Detector(Protocol):
    def detect(self, picture: Picture, threshold: float) -> list[Detection]:
        """Find the plates that score `threshold` or more, best first."""
        ...


@runtime_checkable
class Reader(Protocol):
    def read(self, plates: Sequence[tuple[Picture, Quad]]) -> list[Reading]:
        """Read the plate in each quad."""
        ...
