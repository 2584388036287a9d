"""From sources to rows. One machine runs one worker, and a cluster many."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any

from platewise.archive.rows import Row, photo_row, video_row
from platewise.archive.sources import is_video
from platewise.archive.storage import StorageError, is_remote, read_bytes, video_at
from platewise.errors import DataError, ModelError, PlatewiseError
from platewise.imaging.decoding import MAX_BYTES, load_picture
from platewise.imaging.picture import Picture
from platewise.reading.pipeline import CROPS_PER_BATCH, Pipeline
from platewise.reading.workers import in_batches, map_in_order
from platewise.results import Event
from platewise.video.camera import Camera

_DOWNLOADS = 8  # at once, to hide each request's delay
_NO_FAULT_OF_THE_FILE = (StorageError, ModelError, MemoryError)
MODEL_ROLES = ("detector", "reader", "vehicles")

_Fetched = tuple[str, bytes | str | DataError]
"""A place, and its content, its local path, or why it cannot be had."""


@dataclass(frozen=True)
class Settings:
    reading: Mapping[str, Any] = field(default_factory=dict)
    """The keywords of `Pipeline`."""
    watching: Mapping[str, Any] = field(default_factory=dict)
    """The keywords of `Camera`, for videos."""
    crops: bool = False

    @property
    def photos_per_batch(self) -> int:
        return CROPS_PER_BATCH if self.crops else 1


class Worker:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._pipeline = Pipeline(**settings.reading)

    def rows(self, places: Sequence[str]) -> Iterator[Row]:
        """A row for each place, the photos first. Raises what would make every further row an error."""
        photos = [place for place in places if not is_video(place)]
        fetched = map_in_order(_fetch, photos, _DOWNLOADS if any(map(is_remote, photos)) else 1)
        batches = in_batches(fetched, self._settings.photos_per_batch)
        yield from chain.from_iterable(map_in_order(self._read_photos, batches, self._pipeline.threads))
        if videos := [place for place in places if is_video(place)]:
            yield from self._read_videos(videos)

    def _read_photos(self, batch: Sequence[_Fetched]) -> list[Row]:
        places = [place for place, _ in batch]
        try:
            found = self._pipeline.read_together(list(map(_picture_of, batch)), self._settings.crops)
            return list(map(photo_row, places, found))
        except _NO_FAULT_OF_THE_FILE:
            raise
        except Exception as error:  # else one odd file would end the run, and each resumption of it
            if len(batch) > 1:
                return [row for fetched in batch for row in self._read_photos([fetched])]
            return [photo_row(places[0], error=_described(error, places[0]))]

    def _read_videos(self, places: Sequence[str]) -> Iterator[Row]:
        from platewise.video.feeds import Feed  # an archive of photos need not load the video codecs

        at_once = min(self._pipeline.threads, len(places))
        pipeline, cores, stop = self._video_pipeline, self._pipeline.threads // at_once, threading.Event()

        def read_video(place: str) -> Row:
            latest: dict[str, Event] = {}
            problem = None
            try:
                with video_at(place) as address:
                    for message in Feed(Camera(place, **self._settings.watching), pipeline, cores, stop, address):
                        if isinstance(message, Event):
                            latest[message.id] = message
            except _NO_FAULT_OF_THE_FILE:
                raise
            except Exception as error:
                problem = _described(error, place)
            return video_row(place, sorted(latest.values(), key=lambda event: event.first_time), problem)

        try:
            yield from map_in_order(read_video, places, at_once)
        finally:
            stop.set()

    @cached_property
    def _video_pipeline(self) -> Pipeline:
        """As in `watch`, the cores go to frames, and not to the networks."""
        return self._pipeline if self._pipeline.threads == 1 else Pipeline(**{**self._settings.reading, "threads": 1})


def _fetch(place: str) -> _Fetched:
    try:
        return place, read_bytes(place, MAX_BYTES) if is_remote(place) else place
    except DataError as error:
        return place, error


def _picture_of(fetched: _Fetched) -> Picture:
    place, content = fetched
    if isinstance(content, DataError):
        raise content
    return load_picture(content, name=place)


def _described(error: Exception, place: str) -> str:
    cause = str(error) if isinstance(error, PlatewiseError) else repr(error)
    return cause if cause.startswith(place) else f"{place}: {cause}"
