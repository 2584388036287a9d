"""Keeping a plate covered through the frames in which the detector misses it."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from platewise.reading.protocols import Detection
from platewise.video.frames import Frame
from platewise.video.sightings import Bounds, Sighting, moved
from platewise.video.tracking import Tracker
from platewise.video.tracks import Track

Covered = tuple[Frame, list[Bounds]]

_LONGEST_GAP_SECONDS = 1.0  # frames are held back for this long
_OVERHANG_SECONDS = 0.5  # before a plate is first found and after it is last found, as at the picture's edge
_OVERHANG_SECONDS_STANDING = 3.0
_MOST_PIXELS_HELD = 250_000_000
_FEWEST_FRAMES_HELD = 3
_LIKELY_SCORE = 0.5
_FRAMES_TO_BELIEVE = 5


def bridge(searched: Iterable[tuple[Frame, Sequence[Detection]]]) -> Iterator[Covered]:
    """Each frame with the boxes to cover: those found in it, and those that the frames around it point to."""
    tracker = Tracker(hidden_seconds=0)
    held: deque[Covered] = deque()
    believed: set[Track] = set()
    for frame, detections in searched:
        before = {track: track.last for track in tracker.tracks}
        sightings = [Sighting(frame.seconds, tuple(found.box_xyxy.tolist()), found.score, "") for found in detections]
        tracker.update(sightings)
        for track in tracker.tracks:
            if not track.misses and track in before:
                _fill_gap(held, before[track], track.last)
            if track not in believed and _is_plate(track) and (track.frames > 1 or track.misses):
                believed.add(track)
                _lead_in(held, track)
        forecasts = [
            track.box_at(frame.seconds)
            for track in tracker.tracks
            if track.misses and track in believed and _is_awaited(track, frame.seconds, _OVERHANG_SECONDS)
        ]
        held.append((frame, [sighting.box for sighting in sightings] + forecasts))
        tracker.tracks = [track for track in tracker.tracks if _is_awaited(track, frame.seconds, _LONGEST_GAP_SECONDS)]
        believed.intersection_update(tracker.tracks)
        while len(held) > _FEWEST_FRAMES_HELD and (
            frame.seconds - held[0][0].seconds > _LONGEST_GAP_SECONDS
            or len(held) * math.prod(frame.size) > _MOST_PIXELS_HELD
        ):
            yield held.popleft()
    yield from held


def _is_plate(track: Track) -> bool:
    """Clutter that flickers up is covered where it is found, but is not drawn out."""
    return track.top_score >= _LIKELY_SCORE or track.frames >= _FRAMES_TO_BELIEVE


def _is_awaited(track: Track, seconds: float, patience: float) -> bool:
    if track.is_standing and track.top_score >= _LIKELY_SCORE:
        patience = _OVERHANG_SECONDS_STANDING
    return track.misses <= 1 or seconds - track.seen_until <= patience


def _fill_gap(held: Iterable[Covered], before: Sighting, after: Sighting) -> None:
    for frame, boxes in held:
        if frame.seconds > before.seconds:
            share = (frame.seconds - before.seconds) / (after.seconds - before.seconds)
            left, top, right, bottom = (a + share * (b - a) for a, b in zip(before.box, after.box, strict=True))
            boxes.append((left, top, right, bottom))


def _lead_in(held: Iterable[Covered], track: Track) -> None:
    for frame, boxes in held:
        if 0 < (early := track.first.seconds - frame.seconds) <= _OVERHANG_SECONDS:
            boxes.append(moved(track.first.box, track.velocity, -early))
