"""One plate in one picture."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from platewise.results.vehicle import Vehicle, vehicle_field

Point = tuple[float, float]

SURE_CONFIDENCE = 0.9
"""From here on, at most one read in a hundred should be wrong."""


class Candidate(NamedTuple):
    """Another text that the plate might carry."""

    text: str
    confidence: float


@dataclass(frozen=True, slots=True)
class Plate:
    """A plate's place, in pixels of the upright picture, and its text, which is empty if it cannot be read."""

    box: tuple[float, float, float, float]
    """Left, top, right, bottom."""
    corners: tuple[Point, ...]
    """Four points, clockwise from the plate's top left."""
    score: float
    """How sure the detector is that this is a plate, from 0 to 1."""
    text: str = ""
    """The registration, without separators."""
    confidence: float = 0.0
    """The chance that the whole text is right, if O and 0, and I and 1, count as the same."""
    rows: tuple[str, ...] = ()
    char_confidences: tuple[float, ...] = ()
    """One for each character of `text`."""
    candidates: tuple[Candidate, ...] = ()
    """The next-best texts, best first."""
    formatted: str = ""
    """The text with the separators of `region`; the bare text if there is no region."""
    region: str | None = None
    """The region, among those asked for, whose format the text has."""
    vehicle: Vehicle | None = None
    """What carries it, if vehicles were searched for and this one was found."""

    def to_dict(self) -> dict[str, Any]:
        """The plate as `platewise read --json` prints it."""
        return {
            "text": self.text,
            "confidence": round(self.confidence, 4),
            "box": [round(value, 1) for value in self.box],
            "corners": [[round(x, 1), round(y, 1)] for x, y in self.corners],
            "score": round(self.score, 4),
            "rows": list(self.rows),
            "char_confidences": [round(value, 4) for value in self.char_confidences],
            "candidates": [{"text": text, "confidence": round(value, 4)} for text, value in self.candidates],
            "formatted": self.formatted,
            "region": self.region,
            **vehicle_field(self.vehicle),
        }
