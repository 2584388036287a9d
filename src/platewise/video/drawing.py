"""Pictures for people: the annotated video, and the snapshot that helps to set a zone."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from platewise.imaging.geometry import Image, box_to_quad
from platewise.reading.drawing import draw_plates
from platewise.results import Plate
from platewise.video.following import Follower
from platewise.video.scouting import View
from platewise.video.sightings import LEGIBLE, centre
from platewise.video.tracks import Track
from platewise.video.writing import VideoWriter
from platewise.video.zones import Area

_ZONE_COLOUR = (0, 200, 255)
_FEWEST_FRAMES = 3  # what the detector sees only once or twice would flicker


class Annotator(VideoWriter):
    """Writes each frame with the zones, and with each track at the place where it should be by now."""

    def __init__(self, path: Path, rate: float, follower: Follower) -> None:
        super().__init__(path, rate)
        self._follower = follower

    def add(self, view: View) -> None:
        frame = view.frame
        tracks = [track for track in self._follower.tracker.tracks if _is_worth_showing(track)]
        canvas = draw_plates(frame.rgb(), [_as_plate(track, frame.seconds) for track in tracks])
        outline_zones(canvas, view.area)
        self.write(canvas, frame)


def outline_zones(canvas: Image, area: Area) -> None:
    outlines = [outline.round().astype(np.int32) for outline in area.outlines]
    cv2.polylines(canvas, outlines, True, _ZONE_COLOUR, max(2, max(area.size) // 500), cv2.LINE_AA)


def _is_worth_showing(track: Track) -> bool:
    is_believable = track.frames >= _FEWEST_FRAMES or track.vote.confidence >= LEGIBLE
    return is_believable and not track.misses and not track.is_caption


def _as_plate(track: Track, seconds: float) -> Plate:
    box = track.box_at(seconds)
    plate = Plate(box, tuple(map(tuple, box_to_quad(box).tolist())), track.last.score)
    if vehicle := track.last_read.detail and track.last_read.detail.plate.vehicle:  # it has moved with its plate since
        plate = replace(plate, vehicle=vehicle.moved(*np.subtract(centre(box), centre(track.last_read.box))))
    leader, confidence = track.vote.leader, track.vote.confidence
    if leader is None or confidence < LEGIBLE:
        return plate
    return replace(plate, text=leader.text, formatted=leader.best.detail.plate.formatted, confidence=confidence)
