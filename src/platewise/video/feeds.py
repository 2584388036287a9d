"""One camera at work: its source, its follower, and its annotated video."""

import logging
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from platewise.errors import PlatewiseError
from platewise.reading.pipeline import Pipeline
from platewise.results import Message, SourceStatus
from platewise.video.addresses import Address, parse_address
from platewise.video.camera import Camera
from platewise.video.following import Follower
from platewise.video.frames import Frame
from platewise.video.recordings import Recording
from platewise.video.scouting import Scout, View, searching_ahead
from platewise.video.streams import Stream

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_WARNINGS = 60
_SPARE_DECODERS = 2  # each holds a frame, so that decoding goes on while plates are read


class Feed:
    """Iterate over it for the camera's messages. Other threads may read its counters."""

    def __init__(
        self, camera: Camera, pipeline: Pipeline, cores: int, stop: threading.Event, address: Address | None = None
    ) -> None:
        """`address` takes the place of the camera's own."""
        self.camera, self.name = camera, camera.name
        self.frames = 0
        """Decoded so far."""
        self.is_up = False
        self._address, self._stop, self._cores = address or parse_address(camera.address), stop, cores
        self._late, self._has_been_down = 0, False
        self._warned_at, self._warned_of = time.monotonic(), 0
        self._scout, self._follower = Scout(camera, pipeline), Follower(camera, pipeline)
        self._stream = Stream(self._address, camera.name, stop) if self._address.is_live else None

    @property
    def is_live(self) -> bool:
        return self._stream is not None

    @property
    def searched(self) -> int:
        """Frames that the detector has seen."""
        return self._follower.searched

    @property
    def dropped(self) -> int:
        """Live frames that were passed over because the machine was behind."""
        return self._late + (self._stream.dropped if self._stream else 0)

    def __iter__(self) -> Iterator[Message]:
        try:
            yield from self._follow()
        except PlatewiseError:
            yield from self._follower.flush()
            raise
        finally:
            self.is_up = False
        yield from self._follower.flush()
        self._warn_of_drops()

    def _follow(self) -> Iterator[Message]:
        with ExitStack() as stack:
            source: Stream | Recording
            items: Iterable[View | SourceStatus]
            if self._stream:
                source = self._stream
                received = stack.enter_context(closing(iter(source)))
                items = (self._scout.view(item) if isinstance(item, Frame) else item for item in received)
            else:
                threads = self._cores + _SPARE_DECODERS if self._cores > 1 else 1
                source = stack.enter_context(Recording(self._address, threads=threads))
                items = views = map(self._scout.view, source)
                if self._cores > 1:
                    items = stack.enter_context(closing(searching_ahead(views, self._cores)))
            annotator = None
            if self.camera.draw:
                from platewise.video.drawing import Annotator

                annotator = stack.enter_context(Annotator(Path(self.camera.draw), source.rate, self._follower))
            for item in items:
                if self._stop.is_set():
                    return
                if isinstance(item, SourceStatus):
                    yield from self._on_status(item)
                    continue
                self.frames, self.is_up = self.frames + 1, True
                self._late += item.frame.is_late and not item.is_due
                if time.monotonic() - self._warned_at > _SECONDS_BETWEEN_WARNINGS:
                    self._warn_of_drops()
                yield from self._follower.step(item)
                if annotator:
                    annotator.add(item)

    def _warn_of_drops(self) -> None:
        if new := self.dropped - self._warned_of:
            log.warning("%s: %d frames were dropped to keep up", self.name, new)
        self._warned_at, self._warned_of = time.monotonic(), self._warned_of + new

    def _on_status(self, status: SourceStatus) -> Iterator[Message]:
        if status.type == "source_down":
            log.warning("%s: down (%s); trying again", self.name, status.reason)
            self.is_up, self._has_been_down = False, True
            self._scout.reset()
            yield from self._follower.flush()
        elif self._has_been_down:
            log.warning("%s: up", self.name)
        yield status
