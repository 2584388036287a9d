"""Finding the pictures in folders."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

IMAGE_SUFFIXES = frozenset(
    {".avif", ".bmp", ".heic", ".heif", ".hif", ".jfif", ".jpe", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
)


def find_images(paths: Iterable[str | os.PathLike[str]]) -> Iterator[str]:
    """Yield each file as it is named, and the pictures in and below each folder, sorted by name.

    In folders, hidden entries and links to other folders are passed over. A folder that cannot be listed is yielded
    itself, so that reading it reports the cause and the other files go on.
    """
    for path in map(os.fspath, paths):
        yield from _walk(path) if path and Path(path).is_dir() else [path]


def _walk(folder: str) -> Iterator[str]:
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
        if is_folder:
            yield from _walk(path)
        elif _is_image(path):
            yield path


def _is_image(path: str) -> bool:
    if Path(path).suffix.lower() in IMAGE_SUFFIXES:
        return True
    from platewise.imaging.decoding import looks_like_image

    return looks_like_image(path)
