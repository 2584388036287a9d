"""Finding the pictures in folders."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from platewise.errors import OptionError
from platewise.imaging.decoding import looks_like_image

IMAGE_SUFFIXES = frozenset(
    {".avif", ".bmp", ".heic", ".heif", ".hif", ".jfif", ".jpe", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
)


def find_images(paths: Iterable[str | os.PathLike[str]], outside: Path | None = None) -> Iterator[str]:
    """Yield each file as it is named, and the pictures in and below each folder, sorted by name.

    In folders, hidden entries, links to other folders, and the folder `outside` are passed over. A folder that cannot
    be listed is yielded itself, so that reading it reports the cause and the other files go on.
    """
    for path in (os.fspath(path) for path in paths):
        yield from _walk(path, outside and outside.resolve()) if path and Path(path).is_dir() else [path]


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


def _walk(folder: str, outside: Path | None) -> Iterator[str]:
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
            yield from [path] if _is_image(path) else []
        elif outside is None or Path(path).resolve() != outside:
            yield from _walk(path, outside)


def _is_image(path: str) -> bool:
    return Path(path).suffix.lower() in IMAGE_SUFFIXES or looks_like_image(path)
