"""What the pipeline asks of a detector and of a reader."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from platewise.imaging.geometry import Box, Image, Quad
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


class Detector(Protocol):
    def detect(self, rgb: Image, threshold: float) -> list[Detection]:
        """Find the plates that score `threshold` or more, best first. Called from several threads at once."""
        ...


class Reader(Protocol):
    def read(self, rgb: Image, quads: Sequence[Quad]) -> list[Reading]:
        """Read the plate in each quad. Called from several threads at once."""
        ...
