"""Choosing the frames to search by time and motion. That needs no tracks, so for a file it can run ahead of them."""

import math
import threading
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import ThreadPoolExecutor

from platewise.errors import OptionError, PlatewiseError
from platewise.imaging.geometry import Image
from platewise.reading.pipeline import Pipeline
from platewise.reading.protocols import Detection
from platewise.video.camera import Camera
from platewise.video.frames import Frame
from platewise.video.motion import Changes, MotionGate
from platewise.video.zones import Area, parse_zones

JITTER = 0.9
"""Frames come a little early or late, and a step that is this much of the wanted one must do."""
# What has been searched before, and goes on changing a small part of the picture, is slow or far away.
_LARGE_CHANGE, _STEPS_IF_CALM = 0.03, 3
_IDLE_STEP_SECONDS = 30.0  # in case the gate has missed something, as in a very dark picture
_LONGEST_LATE_STEP_SECONDS = 0.5
_MOST_FRAMES_AHEAD = 48
_MOST_PIXELS_AHEAD = 40_000_000


class View:
    """A frame, and the plates in it, which are searched for once, by the first thread that asks."""

    def __init__(self, frame: Frame, area: Area, pipeline: Pipeline) -> None:
        self.frame, self.area = frame, area
        self.is_due = False
        """It is one of the frames that come at the camera's rate."""
        self.is_still = False
        self.changes: Changes | None = None
        """Set if it is due and should be searched."""
        self._pipeline, self._lock = pipeline, threading.Lock()
        self._found: tuple[Image, list[Detection]] | None = None

    def search(self) -> tuple[Image, list[Detection]]:
        with self._lock:
            if self._found is None:
                rgb = self.frame.rgb()
                in_window = self._pipeline.locate(rgb[self.area.window])
                detections = (found.moved(self.area.left, self.area.top) for found in in_window)
                self._found = rgb, [found for found in detections if self.area.contains(found.box_xyxy.tolist())]
            return self._found


class Scout:
    """Give it every frame, in order."""

    def __init__(self, camera: Camera, pipeline: Pipeline) -> None:
        self._camera, self._pipeline, self._zones = camera, pipeline, parse_zones(camera.zone)
        self._gate: MotionGate | None = None
        self._due_at = self._searched_at = -math.inf

    def view(self, frame: Frame) -> View:
        if self._gate is None or self._gate.area.size != frame.size:
            try:
                self._gate = MotionGate(Area(self._zones, frame.size))
            except OptionError as error:
                raise OptionError(f"{self._camera.name}: {error}") from None
        view = View(frame, self._gate.area, self._pipeline)
        # When frames are late: catch up, but never go blind.
        step = max(1 / self._camera.rate, _LONGEST_LATE_STEP_SECONDS if frame.is_late else 0)
        if frame.seconds - self._due_at >= JITTER * step:
            view.is_due, self._due_at = True, frame.seconds
            waited = frame.seconds - self._searched_at
            changes = self._gate.check(frame.grey(), force=waited >= _IDLE_STEP_SECONDS)
            view.is_still = changes is None
            has_waited = waited >= JITTER * _STEPS_IF_CALM / self._camera.rate
            if changes and (has_waited or changes.is_new or changes.share >= _LARGE_CHANGE):
                self._gate.accept(changes)
                view.changes, self._searched_at = changes, frame.seconds
        return view

    def reset(self) -> None:
        """Search the next frame, whatever it shows."""
        self._due_at = self._searched_at = -math.inf


def searching_ahead(views: Iterable[View], helpers: int) -> Generator[View, None, None]:
    """The same views, while `helpers` threads search those to come. The results do not depend on their number."""
    waiting: deque[View] = deque()
    pool = ThreadPoolExecutor(helpers, "platewise-scout")
    try:
        for view in views:
            waiting.append(view)
            if view.changes:
                pool.submit(view.search)
            if len(waiting) > min(_MOST_FRAMES_AHEAD, _MOST_PIXELS_AHEAD / math.prod(view.frame.size)):
                yield waiting.popleft()
        yield from waiting
    except PlatewiseError:  # the frames before the damage still count
        yield from waiting
        raise
    finally:
        pool.shutdown(cancel_futures=True)
