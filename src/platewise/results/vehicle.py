"""The vehicle that carries a plate."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

VehicleKind = Literal["car", "motorcycle", "bus", "truck"]


@dataclass(frozen=True, slots=True)
class Vehicle:
    kind: VehicleKind
    box: tuple[float, float, float, float]
    """Left, top, right, bottom, in the same pixels as its plate's."""
    score: float
    """How sure the detector is that this is a vehicle, from 0 to 1."""

    def moved(self, across: float, down: float) -> "Vehicle":
        left, top, right, bottom = self.box
        return replace(self, box=(left + across, top + down, right + across, bottom + down))

    def to_dict(self) -> dict[str, Any]:
        return {"kind": self.kind, "box": [round(value, 1) for value in self.box], "score": round(self.score, 4)}

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Vehicle":
        left, top, right, bottom = fields["box"]
        return cls(fields["kind"], (left, top, right, bottom), fields["score"])


def vehicle_field(vehicle: Vehicle | None) -> dict[str, Any]:
    """JSON has the field only where a vehicle was found."""
    return {"vehicle": vehicle.to_dict()} if vehicle else {}
