"""Redacting files and folders, without ever touching an original or leaving half a copy."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from platewise.errors import DataError, PlatewiseError
from platewise.reading.pipeline import Pipeline
from platewise.reading.workers import map_in_order
from platewise.redaction.covering import THRESHOLD
from platewise.redaction.jobs import Job, plan
from platewise.redaction.photos import redact_photo
from platewise.redaction.videos import Progress, redact_video


@dataclass(frozen=True, slots=True)
class Outcome:
    job: Job
    covered: int | None = None
    """Places in a photo, or frames of a video; None if nothing was written."""
    error: PlatewiseError | None = None


def redact(
    *paths: str | os.PathLike[str], out: str | os.PathLike[str] | None = None, overwrite: bool = False, **options: Any
) -> list[Path]:
    """Write copies of photos, videos and folders of them with their plates covered, and return the copies' paths.

    Args:
        out: A folder or, for one file, its copy's name. The default is the original's name with "-redacted".
        overwrite: Replace files that are already there. Originals are never replaced.
        options: `detector`, `threshold` and `threads`, as in `Pipeline`.

    A file that fails raises its error once the others are done.
    """
    outcomes = list(run_jobs(plan(paths, out), overwrite=overwrite, **options))
    if error := next((outcome.error for outcome in outcomes if outcome.error), None):
        raise error
    return [outcome.job.target for outcome in outcomes]


def run_jobs(
    jobs: Sequence[Job], *, overwrite: bool = False, progress: Progress | None = None, **options: Any
) -> Iterator[Outcome]:
    """The photos first, one to a core, and then the videos, each on all cores."""
    pipeline = Pipeline(**{"threshold": THRESHOLD, **options})
    refusals = dict(_refusals(jobs, overwrite))

    def work(job: Job) -> Outcome:
        if job in refusals:
            return Outcome(job, error=DataError(f"{job.target}: {refusals[job]}"))
        try:
            return _write(job, pipeline, progress)
        except PlatewiseError as error:
            return Outcome(job, error=type(error)(*error.args))  # without the traceback, which holds the pixels
        except OSError as error:
            return Outcome(job, error=DataError(f"{job.target}: cannot be written ({error.strerror or error})"))

    yield from map_in_order(work, [job for job in jobs if not job.is_video], pipeline.threads)
    yield from map(work, [job for job in jobs if job.is_video])


def _refusals(jobs: Iterable[Job], overwrite: bool) -> Iterator[tuple[Job, str]]:
    originals = {_identity(job.source) for job in jobs} - {None}
    claimed: dict[Path, Job] = {}
    for job in jobs:
        first = claimed.setdefault(job.target.resolve(), job)
        if _identity(job.target) in originals:
            yield job, "it is an original, and those are never overwritten"
        elif first is not job:
            yield job, f"both {first.source} and {job.source} would be written here; the second was left out"
        elif job.target.exists() and not overwrite:
            yield job, "it is already there; --overwrite replaces it"


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for all names of a file: links, and other letter case where that is ignored."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _write(job: Job, pipeline: Pipeline, progress: Progress | None) -> Outcome:
    job.target.parent.mkdir(parents=True, exist_ok=True)
    draft = job.target.with_name(f".unfinished-{os.urandom(6).hex()}{job.target.suffix}")
    try:
        if job.is_video:
            covered, damage = redact_video(job.source, draft, pipeline, progress)
        else:
            covered, damage = redact_photo(job.source, draft, pipeline), None
        draft.replace(job.target)
    finally:
        draft.unlink(missing_ok=True)
    return Outcome(job, covered, damage)
