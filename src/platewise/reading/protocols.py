"""What the pipeline asks of its models. All are called from several threads at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from platewise.imaging.geometry import Box, Quad
from platewise.imaging.picture import Picture
from platewise.results.vehicle import Vehicle
from platewise.text.hypothesis import Hypothesis


@dataclass(frozen=True, slots=True)
class Detection:
    """Where a plate may be."""

    box_xyxy: Box
    score: float
    corners: Quad | None = None
    vehicle: Vehicle | None = None

    def moved(self, across: float, down: float) -> "Detection":
        """From the pixels of a part of a picture, which begins at this point, to those of the whole."""
        origin = np.array([across, down], np.float32)
        corners = None if self.corners is None else self.corners + origin
        vehicle = self.vehicle.moved(across, down) if self.vehicle else None
        return Detection(self.box_xyxy + np.tile(origin, 2), self.score, corners, vehicle)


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
class VehicleFinder(Protocol):
    def find_vehicles(self, picture: Picture) -> list[Vehicle]: ...


@runtime_checkable
class Reader(Protocol):
    def read(self, plates: Sequence[tuple[Picture, Quad]]) -> list[Reading]:
        """Read the plate in each quad."""
        ...
