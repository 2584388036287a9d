"""Deciding which tracks are vehicles that have not been reported yet."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from platewise.results import new_id
from platewise.text.spelling import fold
from platewise.video.sightings import LEGIBLE, SURE, Sighting, is_fragment, is_same_place, is_similar
from platewise.video.tracks import CLEAR_SCORE, Track

_PARKED_COOLDOWNS = 20  # how long a plate that vanished while standing is remembered at its place
_LIKELY_PLATE_SCORE = 0.5
_CLEAR_STANDING_PLATE_SCORE = 0.8
_FEWEST_FRAMES_UNREAD = 3
_TICKS_OF_A_DISPLAY = 2
_LONGEST_TICK_SECONDS = 1.0


@dataclass(slots=True)
class Passage:
    """A vehicle that has been reported."""

    id: str
    first: Sighting
    track: Track
    text: str
    confidence: float
    best: Sighting
    has_ended: bool = False
    ticks: int = 0
    """How many similar texts have taken each other's place here, with nothing driving up or away."""


Report = tuple[Literal["seen", "ended"], Passage]


class Passages:
    """A plate that comes back within `cooldown_seconds` is the same vehicle on the same passage."""

    def __init__(self, cooldown_seconds: float) -> None:
        self._cooldown_seconds = cooldown_seconds
        self._recent: list[Passage] = []

    def review(self, present: Iterable[Track], gone: Iterable[Track], seconds: float) -> Iterator[Report]:
        """Say what is new, given the tracks that go on and those that have just ended."""
        for track in present:
            if self.of(track) is None and track.is_settled and _is_vehicle(track):
                yield from self._open(track)
        for track in gone:
            if self.of(track) is None and _is_vehicle(track):
                yield from self._open(track)
            if (passage := self.of(track)) and not passage.has_ended:
                passage.has_ended = True
                if _verdict(track):
                    _take_verdict(passage)
                yield "ended", passage
        memory = _PARKED_COOLDOWNS * self._cooldown_seconds
        self._recent = [old for old in self._recent if not old.has_ended or seconds - old.track.seen_until < memory]

    def of(self, track: Track) -> Passage | None:
        return next((passage for passage in reversed(self._recent) if passage.track is track), None)

    def _open(self, track: Track) -> Iterator[Report]:
        text = _verdict(track)
        nearby = [passage for passage in self._recent if self._is_still_around(passage, track)]
        for passage in nearby:
            if fold(passage.text) == fold(text) and (text or _stands_at(passage, track)):
                if track.seen_until > passage.track.seen_until:  # or else both are in view, as in a reflection
                    passage.track = track
                return
        if any(_is_misreading(track, passage) for passage in nearby):
            return
        ticks = max((before.ticks + 1 for before in nearby if _ticks_over(before, track)), default=0)
        # A clock or a counter is remembered, so that its next text is known for what it is, but not reported.
        passage = Passage(new_id(), track.first, track, "", 0.0, track.clearest, ticks >= _TICKS_OF_A_DISPLAY, ticks)
        if text:
            _take_verdict(passage)
        self._recent.append(passage)
        if not passage.has_ended:
            yield "seen", passage

    def _is_still_around(self, passage: Passage, track: Track) -> bool:
        away = track.first.seconds - passage.track.seen_until
        return away <= self._cooldown_seconds or (passage.track.is_standing and _stands_at(passage, track))


def _verdict(track: Track) -> str:
    """The winning text, or nothing if the plate has stayed unreadable."""
    leader = track.vote.leader
    if leader is None or (track.vote.confidence < LEGIBLE and not track.is_settled):
        return ""
    return leader.text if leader.count > 1 or leader.confidence >= SURE else ""


def _take_verdict(passage: Passage) -> None:
    vote = passage.track.vote
    if vote.leader:
        passage.text, passage.confidence, passage.best = vote.leader.text, vote.confidence, vote.leader.best


def _is_vehicle(track: Track) -> bool:
    """Signs, grilles and lettering get a low score, seldom come twice, or never move."""
    if track.is_caption:
        return False
    if _verdict(track):
        return track.top_score >= (_LIKELY_PLATE_SCORE if track.frames > 1 else CLEAR_SCORE)
    is_clear = track.clear_frames >= _FEWEST_FRAMES_UNREAD
    return is_clear and (track.has_moved or track.top_score >= _CLEAR_STANDING_PLATE_SCORE)


def _stands_at(passage: Passage, track: Track) -> bool:
    return not track.has_moved and is_same_place(passage.track.last.box, track.first.box)


def _ticks_over(before: Passage, track: Track) -> bool:
    is_at_once = track.first.seconds - before.track.seen_until <= _LONGEST_TICK_SECONDS
    is_in_place = not before.track.has_moved and _stands_at(before, track)
    return is_at_once and is_in_place and is_similar(before.text, _verdict(track))


def _is_misreading(track: Track, passage: Passage) -> bool:
    """Is this a poorer view of a plate that has been reported? A similar text that is beyond doubt is not."""
    leader = track.vote.leader
    if leader is None or not _verdict(track):
        return _stands_at(passage, track)
    if not passage.text or not is_similar(leader.text, passage.text):
        return False
    if is_fragment(leader.text, passage.text) and len(passage.text) - len(leader.text) > 1:
        return True
    return leader.count < 2 or track.vote.confidence < SURE
