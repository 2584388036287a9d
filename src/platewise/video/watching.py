"""Watching several sources at once."""

import logging
import queue
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, overload

from platewise.errors import OptionError, PlatewiseError
from platewise.reading.pipeline import Pipeline
from platewise.reading.workers import cores
from platewise.results import Event, Message, SourceStatus
from platewise.video.camera import LONGEST_NAME, Camera, Source
from platewise.video.feeds import Feed
from platewise.video.threads import VideoThread, end_threads
from platewise.video.writing import check_suffix, is_same_file

log = logging.getLogger(__name__)

_MOST_UNCLAIMED = 1000  # messages; beyond that, files wait and live sources drop frames
_POLL_SECONDS = 0.2  # on Windows, Ctrl-C does not interrupt a wait
_DONE = object()


class Watcher:
    """Iterate over it once, for the messages of all cameras. One that fails gives its error, and the rest go on."""

    def __init__(self, cameras: Sequence[Camera]) -> None:
        if not cameras:
            raise OptionError("name a video, a camera's URL or a webcam's number")
        cameras = _named_apart(cameras)
        _check_drawings(cameras)
        self._stop = threading.Event()
        self._messages: queue.Queue[Any] = queue.Queue(_MOST_UNCLAIMED)
        self._cores = cameras[0].reading.get("threads") or cores()
        if self._cores < 1:
            raise OptionError(f"threads must be 1 or more, not {self._cores}")
        pipelines: dict[str, Pipeline] = {}
        self.feeds: list[Feed] = []
        for camera in cameras:
            key = repr(sorted(camera.reading.items()))
            if key not in pipelines:
                # The networks are so small that a thread for each frame gains more than two threads on one.
                pipelines[key] = Pipeline(**{**camera.reading, "threads": 1})
            self.feeds.append(Feed(camera, pipelines[key], max(1, self._cores // len(cameras)), self._stop))

    def stop(self) -> None:
        """End all open tracks, and then the iteration. Any thread or signal handler may call this."""
        self._stop.set()

    def __iter__(self) -> Iterator[Message | PlatewiseError]:
        # Each live source has a thread to itself; files share one for each core.
        files = deque(feed for feed in self.feeds if not feed.is_live)
        shares = [deque([feed]) for feed in self.feeds if feed.is_live] + [files] * min(len(files), self._cores)
        workers = [VideoThread(partial(self._work, share), self._abandon, "platewise-feed") for share in shares]
        for worker in workers:
            worker.start()
        running, interruption = len(workers), None
        try:
            while running:
                try:
                    item = self._messages.get(timeout=_POLL_SECONDS)
                except queue.Empty:
                    continue
                except KeyboardInterrupt as error:
                    item = error
                if item is _DONE:
                    running -= 1
                elif isinstance(item, BaseException) and not isinstance(item, PlatewiseError):
                    interruption = interruption or item  # raised once the open tracks have been given
                    self.stop()
                else:
                    yield item
        finally:
            self.stop()
            end_threads(workers)
        if interruption:
            raise interruption

    def _abandon(self) -> None:
        """Nobody listens any more, and a full queue would hold the workers up."""
        self.stop()
        with suppress(queue.Empty):
            while True:
                self._messages.get_nowait()

    def _work(self, feeds: deque[Feed]) -> None:
        try:
            while not self._stop.is_set() and (feed := _take(feeds)):
                try:
                    for message in feed:
                        self._messages.put(message)
                except PlatewiseError as error:
                    self._messages.put(error)
        except Exception as error:
            self._messages.put(error)
        finally:
            self._messages.put(_DONE)


@overload
def watch(
    *sources: Source | Camera, ended: bool = ..., status: Literal[False] = ..., **options: Any
) -> Iterator[Event]: ...
@overload
def watch(*sources: Source | Camera, ended: bool = ..., status: bool, **options: Any) -> Iterator[Message]: ...
def watch(*sources: Source | Camera, ended: bool = False, status: bool = False, **options: Any) -> Iterator[Message]:
    """Yield one event for each vehicle in files, at URLs, or before webcams (given by their numbers).

        for event in platewise.watch("gate.mp4", region="eu"):
            print(event.text, event.first_seconds)

    Args:
        ended: Also yield each event's update when its vehicle has gone.
        status: Also yield a `SourceStatus` when a live source goes down or comes up.
        options: `name`, `zone`, `rate`, `cooldown` and `draw`, as in `Camera`, and the keywords of `Pipeline`.

    A source that fails raises its error after all events, those of the other sources too.
    """
    own = {field.name: options.pop(field.name) for field in fields(Camera) if field.name in options}
    return _chosen(Watcher([_camera(source, own, options) for source in sources]), ended, status)


def _camera(source: Source | Camera, settings: dict[str, Any], reading: dict[str, Any]) -> Camera:
    """A camera's own settings override those of the call, as they override the command line's in a camera file."""
    if not isinstance(source, Camera):
        return Camera(source, reading=reading, **settings)
    bare = Camera(source.source)
    left_open = {name: value for name, value in settings.items() if _is_same(source, bare, name)}
    return replace(source, reading={**reading, **source.reading}, **left_open)


def _is_same(camera: Camera, other: Camera, setting: str) -> bool:
    return repr(getattr(camera, setting)) == repr(getattr(other, setting))  # a zone may be an array


def _chosen(watcher: Watcher, ended: bool, status: bool) -> Iterator[Message]:
    errors = []
    for item in watcher:
        if isinstance(item, PlatewiseError):
            errors.append(item)
            if len(watcher.feeds) > 1:  # the others may go on for ever
                log.warning("%s", item)
        elif status if isinstance(item, SourceStatus) else ended or item.type == "seen":
            yield item
    if errors:
        raise errors[0]


def _take(feeds: deque[Feed]) -> Feed | None:
    try:
        return feeds.popleft()
    except IndexError:
        return None


def _named_apart(cameras: Sequence[Camera]) -> list[Camera]:
    named: dict[str, Camera] = {}
    for number, camera in enumerate(cameras, 1):
        name = f"{camera.name}#{number}"[-LONGEST_NAME:] if camera.name in named else camera.name
        named[name] = replace(camera, name=name)
    return list(named.values())


def _check_drawings(cameras: Sequence[Camera]) -> None:
    taken = [Path(camera.address) for camera in cameras]
    for drawing in (Path(camera.draw) for camera in cameras if camera.draw):
        check_suffix(drawing)
        if any(is_same_file(drawing, other) for other in taken):
            raise OptionError(f"{drawing}: each source needs an annotated video of its own, which is no source itself")
        taken.append(drawing)
