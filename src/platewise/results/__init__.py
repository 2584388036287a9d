"""What users get back: a `Plate` from a picture, an `Event` from a video."""

from platewise.results.event import Event, Message, SourceStatus, WatchMatch, message_from_dict, new_id
from platewise.results.plate import Candidate, Plate
from platewise.results.vehicle import Vehicle

__all__ = [
    "Candidate",
    "Event",
    "Message",
    "Plate",
    "SourceStatus",
    "Vehicle",
    "WatchMatch",
    "message_from_dict",
    "new_id",
]
