"""One run: find the sources that have no row yet, have them read, and save the rows as they come."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from platewise.archive.isolation import started_worker
from platewise.archive.parts import Parts
from platewise.archive.rows import Row, as_text
from platewise.archive.sources import find_sources
from platewise.archive.storage import place_of
from platewise.archive.worker import MODEL_ROLES, Settings
from platewise.errors import OptionError
from platewise.video.camera import Camera
from platewise.video.zones import parse_zones

_MOST_ROWS_PER_PART = 10_000  # they wait in memory
_WATCHING = ("zone", "rate", "cooldown")
_SPEED_OPTIONS = ("threads", "device")

Progress = Callable[[Iterator[Row], int], Iterable[Row]]
"""Takes the rows as they come, and how many there will be, and passes them on."""


@dataclass(frozen=True, slots=True)
class Summary:
    read: int
    """Sources that this run gave a row."""
    errors: int
    """Those of them whose row is an error row."""
    skipped: int
    """Sources that had a row already."""
    earlier_errors: int
    """Those of them whose row is an error row."""


def batch(
    source: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    ray: str | None = None,
    crops: bool = False,
    retry_errors: bool = False,
    save_every: float = 30.0,
    progress: Progress | None = None,
    **options: Any,
) -> Summary:
    """Give each photo and video of `source` one row in the Parquet files of `out`, unless it has one already.

    Args:
        source: A folder, a list of files, or s3://BUCKET/PATH.
        out: A folder, or s3://BUCKET/PATH.
        ray: The address of a Ray cluster that does the reading.
        crops: Each photo is one plate, already cut out.
        retry_errors: Read again the sources that have an error row.
        save_every: Seconds between parts, which is about the work that a kill can cost.
        options: The keywords of `Pipeline`; and for videos `zone`, `rate` and `cooldown`, as in `Camera`.
    """
    if not os.fspath(out):
        raise OptionError("name a folder for the results")
    out_place, settings = place_of(os.fspath(out)), _settings(options, crops)
    with ExitStack() as stack:
        if ray is None:
            read = stack.enter_context(started_worker(settings)).rows
        else:
            from platewise.archive.cluster import connected

            read = stack.enter_context(connected(ray, settings)).rows
        sources = find_sources(os.fspath(source))
        parts = Parts(out_place, _shaping_options(settings))
        waiting, earlier_errors = _without_rows(sources, parts, retry_errors)
        rows = read(waiting)
        errors = _save(progress(rows, len(waiting)) if progress else rows, parts, save_every)
    return Summary(len(waiting), errors, len(sources) - len(waiting), earlier_errors)


def _settings(options: dict[str, Any], crops: bool) -> Settings:
    defaults = {field.name: field.default for field in fields(Camera)}
    given = {name: value for name, value in options.items() if value is not None and value != []}
    watching = {name: given[name] for name in _WATCHING if name in given and given[name] != defaults[name]}
    parse_zones(Camera("any", **watching).zone)  # a slip would else make an error row of every video
    reading = {name: value for name, value in given.items() if name not in _WATCHING}
    for role in MODEL_ROLES:  # a resumed run, or a cluster, may start in another folder
        if isinstance(reading.get(role), str | os.PathLike) and Path(reading[role]).is_dir():
            reading[role] = os.path.realpath(reading[role])
    return Settings(reading, watching, crops)


def _shaping_options(settings: Settings) -> dict[str, str]:
    options = {**settings.reading, **settings.watching, "crops": settings.crops}
    shaping = {name: value for name, value in options.items() if name not in _SPEED_OPTIONS}
    return {name: _spelled(value) for name, value in shaping.items() if value is not False}


def _spelled(value: object) -> str:
    """The same for `--region br --region eu`, `--region br,eu` and `region="br,eu"`."""
    return ",".join(map(_spelled, value)) if isinstance(value, list | tuple) else str(value)


def _without_rows(sources: Sequence[str], parts: Parts, retry_errors: bool) -> tuple[list[str], int]:
    """The sources to read, and how many of the others have an error row."""
    waiting = {as_text(source): source for source in sources}
    failed = set()
    for name, is_error in parts.outcomes():
        if is_error and name in waiting:
            failed.add(name)
        if not (is_error and retry_errors):
            waiting.pop(name, None)
    if failed and retry_errors:
        parts.remove(failed)
    return list(waiting.values()), 0 if retry_errors else len(failed)


def _save(rows: Iterable[Row], parts: Parts, save_every: float) -> int:
    """Returns the number of error rows."""
    unsaved: list[Row] = []
    errors, saved_at = 0, time.monotonic()
    try:
        for row in rows:
            unsaved.append(row)
            errors += bool(row["error"])
            if len(unsaved) >= _MOST_ROWS_PER_PART or time.monotonic() - saved_at >= save_every:
                due, unsaved = unsaved, []  # first, so that Ctrl-C in the midst of saving cannot save them twice
                parts.add(due)
                saved_at = time.monotonic()
    finally:
        if unsaved:
            parts.add(unsaved)
    return errors
