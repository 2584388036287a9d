"""What users get back: a `Plate` from a picture, an `Event` from a video."""

from platewise.results.event import Event
from platewise.results.plate import Candidate, Plate

__all__ = ["Candidate", "Event", "Plate"]
