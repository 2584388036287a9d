"""Matching each frame's plates to the tracks so far, by place and by text."""

from collections.abc import Sequence

from platewise.text.spelling import fold
from platewise.video.sightings import (
    LEGIBLE,
    SURE,
    Sighting,
    aspect,
    distance,
    is_fragment,
    is_similar,
    ratio,
    size,
)
from platewise.video.tracks import BETTER_VIEW, Track

_PATIENCE_SECONDS = 2.0
_PATIENCE_SECONDS_UNREAD = 4.0  # without a text, nothing else could join the halves of a broken track
_FEWEST_MISSES = 2
_REACH = 1.5  # plate sizes around the forecast
_UNKNOWN_SPEED = 20.0  # plate sizes a second
_LONGEST_FIRST_STEP = 5.0
_MOST_CHANGE = 1.8  # of size or shape
_WEAK_SCORE = 0.55
_UNCOVERED_ASPECT_RATIO = 1.25
_CERTAIN = 0.99
_FIRST_READINGS = 3
_SECONDS_BETWEEN_HOPELESS_READINGS = 0.3
_SECONDS_BETWEEN_CHECKS = 1.0


class Tracker:
    """A plate that vanishes while it stands is taken to be hidden, and is awaited for `hidden_seconds`."""

    def __init__(self, hidden_seconds: float) -> None:
        self.tracks: list[Track] = []
        self._hidden_seconds = max(hidden_seconds, _PATIENCE_SECONDS)

    def needs_reading(self, unread: Sequence[Sighting]) -> list[bool]:
        """Which of a frame's plates could tell something new."""
        matches = self._match(unread)
        return [index not in matches or _needs_reading(matches[index], seen) for index, seen in enumerate(unread)]

    def update(self, sightings: Sequence[Sighting]) -> None:
        """Take in all the plates of one frame."""
        matches = self._match(sightings)
        for track in self.tracks:
            track.misses += 1
        for index, sighting in enumerate(sightings):
            if index in matches:
                matches[index].add(sighting)
            elif sighting.text is not None:
                self.tracks.append(Track(sighting))

    def hold(self, seconds: float) -> None:
        """Take in a frame that looks like the last one."""
        for track in self.tracks:
            if track.misses:
                track.misses += 1
            else:
                track.seen_until, track.velocity = seconds, (0, 0)

    def remove_gone(self, seconds: float) -> list[Track]:
        gone = [
            track
            for track in self.tracks
            if track.misses >= _FEWEST_MISSES and seconds - track.seen_until > self._patience(track)
        ]
        self.tracks = [track for track in self.tracks if track not in gone]
        return gone

    def _patience(self, track: Track) -> float:
        if track.is_standing and track.is_settled:
            return self._hidden_seconds
        return _PATIENCE_SECONDS if track.vote.confidence >= LEGIBLE else _PATIENCE_SECONDS_UNREAD

    def _match(self, sightings: Sequence[Sighting]) -> dict[int, Track]:
        """Pair the likeliest first."""
        pairs = [
            (cost, index, track)
            for index, sighting in enumerate(sightings)
            for track in self.tracks
            if (cost := _cost(track, sighting)) is not None
        ]
        matches: dict[int, Track] = {}
        for _, index, track in sorted(pairs, key=lambda pair: pair[0]):
            if index not in matches and track not in matches.values():
                matches[index] = track
        return matches


def _cost(track: Track, sighting: Sighting) -> tuple[int, float] | None:
    """A rank (same text, near, similar text) and the distance within it; None if this is another plate."""
    forecast = track.box_at(sighting.seconds)
    apart = min(distance(forecast, sighting.box), distance(track.last.box, sighting.box))
    leader = track.vote.leader
    is_alike = False
    if leader and sighting.text and min(leader.confidence, sighting.confidence) >= LEGIBLE:
        if fold(sighting.text) == fold(leader.text):
            return 0, apart
        if _is_another_plate(track, sighting):
            return None
        is_alike = is_similar(sighting.text, leader.text)
    elapsed = sighting.seconds - track.seen_until
    if track.misses and elapsed > _PATIENCE_SECONDS_UNREAD:  # it waits for its own plate, not for one that passes
        return (1, apart) if apart < _REACH and is_alike else None
    if track.frames == 1:
        reach = _REACH + min(_UNKNOWN_SPEED * elapsed, _LONGEST_FIRST_STEP)
    else:
        reach = _REACH + distance(track.last.box, forecast) / 2
    if sighting.score < _WEAK_SCORE and sighting.confidence < LEGIBLE:  # as likely a badge or a sign nearby
        reach = _REACH / 2
    change = max(ratio(size(forecast), size(sighting.box)), ratio(aspect(forecast), aspect(sighting.box)))
    if apart < reach and change < _MOST_CHANGE:
        return 1, distance(forecast, sighting.box) + min(track.misses, 1)
    return (2, apart) if is_alike else None


def _is_another_plate(track: Track, sighting: Sighting) -> bool:
    """Is a text that differs from the track's another plate, rather than a misreading or a correction?"""
    leader = track.vote.leader
    if leader is None or not sighting.text or (confidence := min(leader.confidence, sighting.confidence)) < SURE:
        return False
    if is_fragment(sighting.text, leader.text) or is_fragment(leader.text, sighting.text):
        return False
    is_unbroken = track.leads_to(sighting.box, sighting.seconds)
    if is_unbroken and (not track.is_settled or size(sighting.box) > BETTER_VIEW * size(leader.best.box)):
        return False
    if not is_similar(sighting.text, leader.text):
        return True
    if is_unbroken:
        return confidence >= _CERTAIN
    return track.misses > 0 or track.is_settled or confidence >= _CERTAIN


def _needs_reading(track: Track, sighting: Sighting) -> bool:
    if not track.leads_to(sighting.box, sighting.seconds):
        return True
    since_read = sighting.seconds - track.last_read.seconds
    if not track.is_settled:
        is_promising = track.readings < _FIRST_READINGS or track.last_read.confidence >= LEGIBLE
        if is_promising and not track.is_waiting:
            return True
        return since_read >= (_SECONDS_BETWEEN_CHECKS if track.is_waiting else _SECONDS_BETWEEN_HOPELESS_READINGS)
    return (
        track.is_disputed
        or size(sighting.box) > BETTER_VIEW * size(track.last_read.box)
        or aspect(sighting.box) > _UNCOVERED_ASPECT_RATIO * aspect(track.last_read.box)
        or (track.last_read.at_edge and not sighting.at_edge)
        or (track.is_in_doubt and since_read >= _SECONDS_BETWEEN_CHECKS)
    )
