"""Finding the pictures in folders."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from platewise.errors import OptionError
from platewise.imaging.decoding import looks_like_image

IMAGE_SUFFIXES = frozenset(
    {".avif", ".bmp", ".heic", ".heif", ".hif", ".jfif", ".jpe", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
)
VIDEO_SUFFIXES = frozenset(
    {".3gp", ".asf", ".avi", ".dav", ".flv", ".gif", ".h264", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg"}
    | {".mts", ".ts", ".webm", ".wmv"}
)


def find_images(
    paths: Iterable[str | os.PathLike[str]], outside: Path | None = None, suffixes: Collection[str] = IMAGE_SUFFIXES
) -> Iterator[str]:
    """Yield each file as it is named, and the pictures in and below each folder, sorted by name.

    In folders, hidden entries, links to other folders, and the folder `outside` are passed over. A folder that cannot
    be listed is yielded itself, so that reading it reports the cause and the other files go on. A file with one of
    `suffixes` counts as a picture, whatever it holds.
    """
    for path in (os.fspath(path) for path in paths):
        yield from _walk(path, outside and outside.resolve(), suffixes) if path and Path(path).is_dir() else [path]


def name_copies(sources: Sequence[str], folder: Path, suffixes: Sequence[str]) -> dict[str, Path]:
    """A path of its own in `folder` for a copy of each source, under the sub-folders that tell the sources apart.

    A name that ends in none of `suffixes` gets the first of them added.
    """
    paths = {source: Path(os.path.abspath("stdin" if source == "-" else source)) for source in sources}  # noqa: PTH100
    root = os.path.commonpath([path.parent for path in paths.values()])
    originals = {path.resolve() for path in paths.values()}
    copies: dict[str, Path] = {}
    taken: set[str] = set()
    for source, path in paths.items():
        copy = folder / path.relative_to(root)
        while copy.suffix.lower() not in suffixes or str(copy).casefold() in taken:
            copy = copy.with_name(copy.name + suffixes[0])
        if copy.resolve() in originals:
            raise OptionError(f"{folder}: saving there would overwrite {copy}; name another folder")
        taken.add(str(copy).casefold())
        copies[source] = copy
    return copies


def _walk(folder: str, outside: Path | None, suffixes: Collection[str]) -> Iterator[str]:
    try:
        with os.scandir(folder) as entries:
            names = sorted((entry.name, entry.is_dir(follow_symlinks=False)) for entry in entries)
    except OSError:
        yield folder
        return
    for name, is_folder in names:
        path = os.path.join(folder, name)  # noqa: PTH118 - keeps the user's spelling of the folder
        if name.startswith("."):
            continue
        if not is_folder:
            yield from [path] if _is_image(path, suffixes) else []
        elif outside is None or Path(path).resolve() != outside:
            yield from _walk(path, outside, suffixes)


def _is_image(path: str, suffixes: Collection[str]) -> bool:
    return os.path.splitext(path)[1].lower() in suffixes or looks_like_image(path)  # noqa: PTH122 - a Path is slow
