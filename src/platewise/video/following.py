"""From one source's frames to its events: when to look closer, what to read, and what to report."""

import math
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

import cv2

from platewise.imaging.geometry import Image
from platewise.reading.pipeline import Pipeline
from platewise.reading.protocols import Detection
from platewise.reading.verdict import unread
from platewise.results import Event, Plate
from platewise.video.camera import Camera
from platewise.video.captions import looks_like_caption
from platewise.video.frames import Frame
from platewise.video.passages import Passages, Report
from platewise.video.scouting import JITTER, View
from platewise.video.sightings import LEGIBLE, Sighting, size
from platewise.video.tracking import Tracker
from platewise.video.tracks import Track

_SECOND_LOOK_SECONDS, _HURRIED_STEP_SECONDS = 0.03, 0.1
_FIRST_FRAMES = 3
_FAST = 2.0  # plate sizes a second
_NARROWEST_LEGIBLE = 24  # pixels
_EDGE_PIXELS = 2
_CROP_MARGIN = 0.1
_CROP_QUALITY = 92


class _Detail(NamedTuple):
    plate: Plate
    crop: Image


class Follower:
    """Give it the view of every frame, in order."""

    def __init__(self, camera: Camera, pipeline: Pipeline) -> None:
        self.tracker, self._passages = Tracker(camera.cooldown), Passages(camera.cooldown)
        self.searched = 0
        self._name, self._pipeline = camera.name, pipeline
        self._searched_at = -math.inf
        self._frame: Frame | None = None
        self._first_times: dict[str, datetime] = {}

    def step(self, view: View) -> list[Event]:
        frame = self._frame = view.frame
        tracks = self.tracker.tracks
        step = math.inf if frame.is_late else min(map(_hurried_step, tracks), default=math.inf)
        is_urgent = frame.seconds - self._searched_at >= JITTER * step
        if view.changes or is_urgent or (view.is_due and any(map(_is_open, tracks))):
            self._search(view)
        elif view.is_still:
            self.tracker.hold(frame.seconds)
        else:
            return []
        gone = self.tracker.remove_gone(frame.seconds)
        return list(self._events(self._passages.review(self.tracker.tracks, gone, frame.seconds), frame))

    def flush(self) -> list[Event]:
        """End all tracks, as the source has ended or dropped. Plates that are still there afterwards do not repeat."""
        if self._frame is None:
            return []
        gone, self.tracker.tracks = self.tracker.tracks, []
        return list(self._events(self._passages.review([], gone, self._frame.seconds), self._frame))

    def _search(self, view: View) -> None:
        self._searched_at = view.frame.seconds
        self.searched += 1
        for track in self.tracker.tracks:
            if view.changes and track.is_standing and view.changes.touch(track.last.box):
                track.is_in_doubt = True
        rgb, detections = view.search()
        sightings = [_unread(detection, view.frame) for detection in detections]
        for index, is_wanted in enumerate(self.tracker.needs_reading(sightings)):
            if not is_wanted:
                continue
            if plate := self._plate(rgb, detections[index]):
                sightings[index] = _read(sightings[index], plate, rgb)
            else:  # the reader takes it for no plate: it may bridge a track, but vouches for nothing
                sightings[index] = replace(sightings[index], score=0.0)
        self.tracker.update(sightings)

    def _plate(self, rgb: Image, detection: Detection) -> Plate | None:
        if detection.box_xyxy[2] - detection.box_xyxy[0] < _NARROWEST_LEGIBLE:
            return unread(detection)
        return self._pipeline.read_at(rgb, [detection])[0]

    def _events(self, reports: Iterator[Report], frame: Frame) -> Iterator[Event]:
        for kind, passage in reports:
            track, detail = passage.track, passage.best.detail
            first_time = self._first_times.pop(passage.id, None) or _time_at(passage.first.seconds, frame)
            event = Event(
                id=passage.id,
                type=kind,
                source=self._name,
                text=passage.text,
                confidence=passage.confidence,
                first_time=first_time,
                last_time=_time_at(track.seen_until, frame),
                first_seconds=None if frame.is_live else passage.first.seconds,
                last_seconds=None if frame.is_live else track.seen_until,
                frames=track.frames,
                box=passage.best.box,
                direction=track.direction,
                formatted=detail.plate.formatted if passage.text else "",
                region=detail.plate.region if passage.text else None,
                crop_jpeg=_jpeg(detail.crop),
                vehicle=detail.plate.vehicle,
            )
            if kind == "seen":
                self._first_times[event.id] = first_time
            yield event


def _is_open(track: Track) -> bool:
    """It needs a search however little moves: it is quick, or another reading may settle it."""
    if track.is_caption:
        return False
    if track.misses:  # the detector may have blinked just as the vehicle came to rest
        return track.misses < _FIRST_FRAMES and track.clear_frames > 0 and not track.is_settled
    if track.clear_frames and math.hypot(*track.velocity) > _FAST * size(track.last.box):
        return True
    if track.is_settled:
        return track.is_in_doubt or track.is_disputed
    is_new = track.clear_frames > 0 and track.frames < _FIRST_FRAMES
    return is_new or (track.vote.confidence >= LEGIBLE and not track.is_waiting)


def _hurried_step(track: Track) -> float:
    """How soon to look again at a plate that may be gone before the next regular search."""
    if track.misses or track.is_settled or track.is_standing or track.is_caption or not track.clear_frames:
        return math.inf
    if track.frames == 1:
        return _SECOND_LOOK_SECONDS
    return _HURRIED_STEP_SECONDS if track.last_read.confidence >= LEGIBLE else math.inf


def _unread(detection: Detection, frame: Frame) -> Sighting:
    left, top, right, bottom = detection.box_xyxy.tolist()
    width, height = frame.size
    at_edge = min(left, top, width - right, height - bottom) < _EDGE_PIXELS
    return Sighting(frame.seconds, (left, top, right, bottom), detection.score, at_edge=at_edge)


def _read(sighting: Sighting, plate: Plate, rgb: Image) -> Sighting:
    left, top, right, bottom = sighting.box
    margin = _CROP_MARGIN * (right - left)
    rows = slice(max(round(top - margin), 0), math.ceil(bottom + margin))
    columns = slice(max(round(left - margin), 0), math.ceil(right + margin))
    return replace(
        sighting,
        text=plate.text,
        confidence=plate.confidence if plate.text else 0.0,
        like_caption=looks_like_caption(rgb, sighting.box),
        detail=_Detail(plate, rgb[rows, columns].copy()),
    )


def _time_at(seconds: float, frame: Frame) -> datetime:
    return frame.time + timedelta(seconds=seconds - frame.seconds)


def _jpeg(rgb: Image) -> bytes:
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, _CROP_QUALITY])[1].tobytes()
