"""Which files to redact, and where each copy goes."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from platewise.errors import OptionError
from platewise.imaging.decoding import looks_like_image
from platewise.imaging.files import IMAGE_SUFFIXES, VIDEO_SUFFIXES, find_images
from platewise.redaction import photos
from platewise.video import writing

_MARK = "-redacted"


@dataclass(frozen=True, slots=True)
class Job:
    source: Path
    target: Path
    is_video: bool


def plan(paths: Iterable[str | os.PathLike[str]], out: str | os.PathLike[str] | None = None) -> list[Job]:
    """`out` is a folder or, for one file, its copy's name. Without it, copies lie beside what was named."""
    named = list(dict.fromkeys(map(Path, paths)))
    if out is not None and Path(out).suffix.lower() in IMAGE_SUFFIXES | VIDEO_SUFFIXES and not Path(out).is_dir():
        return [_named_job(named, Path(out))]
    jobs = []
    for path in named:
        if not path.is_dir():
            jobs.append(_job(path, Path(out) / path.name if out else path.parent / f"{path.stem}{_MARK}{path.suffix}"))
            continue
        whole = path.resolve()
        folder = whole.parent / f"{whole.name}{_MARK}" if out is None else Path(out)
        if out is not None and len(named) > 1:
            folder /= whole.name
        if folder.resolve() == whole:
            raise OptionError(f"{folder}: the copies would overwrite the originals; name another folder")
        # The copies of an earlier run may lie inside the folder.
        copies = folder.resolve() if folder.resolve().is_relative_to(whole) else None
        found = map(Path, find_images([path], suffixes=IMAGE_SUFFIXES | VIDEO_SUFFIXES))
        files = [file for file in found if not (copies and file.resolve().is_relative_to(copies))]
        if not files:
            raise OptionError(f"{path}: it holds no photos or videos")
        jobs += [_job(file, folder / file.relative_to(path)) for file in files]
    return jobs


def _is_video(source: Path) -> bool:
    suffix = source.suffix.lower()
    return suffix in VIDEO_SUFFIXES or not (suffix in IMAGE_SUFFIXES or looks_like_image(str(source)))


def _job(source: Path, target: Path) -> Job:
    """A kind that cannot be written, such as HEIC or AVI, gets a second suffix, so that a.heic and a.jpg stay two."""
    is_video = _is_video(source)
    if target.suffix.lower() not in (writing.FORMATS if is_video else photos.FORMATS):
        target = target.with_name(target.name + (".mp4" if is_video else ".jpg"))
    return Job(source, target, is_video)


def _named_job(named: list[Path], target: Path) -> Job:
    if len(named) != 1 or named[0].is_dir():
        raise OptionError(f"{target}: for several files or a folder, the output must be a folder")
    job = _job(named[0], target)
    if job.target != target:
        kinds = writing.FORMATS if job.is_video else photos.FORMATS
        raise OptionError(f"{target}: the name of this copy must end in one of {', '.join(kinds)}")
    return job
