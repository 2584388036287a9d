"""Which files a run reads: those in a folder or a bucket, or those that a list names."""

import os
import sys
from collections.abc import Iterator, Sequence
from itertools import islice

from platewise.archive.storage import is_file, is_remote, is_url, objects_below, place_of, read_bytes
from platewise.errors import DataError, OptionError
from platewise.imaging.decoding import looks_like_image
from platewise.imaging.files import IMAGE_SUFFIXES, VIDEO_SUFFIXES, find_images
from platewise.text.tables import decode_text, parse_table

# Names are handled as text, as pathlib would take minutes over millions of them.
# ruff: noqa: PTH109, PTH117, PTH118, PTH120, PTH122

STDIN = "-"
_VIDEO_SUFFIXES = VIDEO_SUFFIXES - {".gif"}  # most are stills, in which nothing passes by
_SUFFIXES = IMAGE_SUFFIXES | VIDEO_SUFFIXES
_TABLE_SUFFIXES = (".csv", ".tsv")
_COLUMNS = {"source": ("path", "file", "file name", "file path", "image", "image path", "photo", "video", "url")}
_MOST_LIST_BYTES = 4 * 10**9
_NAMES_TO_TRY = 100


def is_video(place: str) -> bool:
    return _suffix(place) in _VIDEO_SUFFIXES


def find_sources(source: str) -> list[str]:
    """Each file's place, once. `source` is a folder, an s3:// URL, a list of files, - for stdin, or a single file."""
    if not source:
        raise OptionError("name a folder, a list of files or s3://BUCKET/PATH")
    found = list(dict.fromkeys(_listed(STDIN, sys.stdin.buffer.read()) if source == STDIN else _at(place_of(source))))
    if not found:
        raise DataError(f"{source}: no photos or videos there")
    return found


def _at(place: str) -> Iterator[str]:
    if is_file(place):
        is_list = _suffix(place) not in _SUFFIXES and not looks_like_image(place)
        return _listed(place, read_bytes(place, _MOST_LIST_BYTES)) if is_list else iter([place])
    if is_remote(place):
        return (key for key in objects_below(place) if _suffix(key) in _SUFFIXES)
    os.scandir(place).close()  # says why, if it is missing or cannot be listed
    return find_images([os.path.realpath(place)], suffixes=_SUFFIXES)


def _listed(list_place: str, data: bytes) -> Iterator[str]:
    names = _names_in(list_place, data)
    base = _base_of(list_place, names)
    # A folder among them is not searched: `find` lists folders too, with files in them that it left out.
    return (place_of(_joined(base, name)) for name in names)


def _names_in(list_place: str, data: bytes) -> list[str]:
    if _suffix(list_place) in _TABLE_SUFFIXES:
        rows = parse_table(data, list_place, _COLUMNS, required=["source"], bare=["source"])
        if wide := next((row for row in rows if row.surplus), None):
            raise DataError(f"{list_place}:{wide.line}: more cells than headings; head the files' column 'path'")
        return [row.cells["source"] for row in rows if row.cells["source"]]
    # Not a table, since commas are common in names. Windows copies paths with quotation marks.
    lines = (line.strip().strip('"') for line in decode_text(data, list_place).replace("\r", "\n").split("\n"))
    return [line for line in lines if line and not line.startswith("#")]


def _base_of(list_place: str, names: Sequence[str]) -> str:
    """Where relative names start: beside the list or, as `find` writes them, in the working folder."""
    here = os.getcwd()
    beside = os.path.dirname(list_place) or here
    if is_remote(beside) or beside == here:
        return beside
    for name in islice((name for name in names if not is_url(name) and not os.path.isabs(name)), _NAMES_TO_TRY):
        found = {place_of(path): base for base in (beside, here) if is_file(path := _joined(base, name))}
        if len(found) > 1:
            raise DataError(f"{list_place}: {name} is both in {beside} and in {here}; list full paths")
        if found:
            return found.popitem()[1]
    return beside


def _joined(base: str, name: str) -> str:
    if is_url(name):
        return name
    return f"{base}/{name.removeprefix('./')}" if is_remote(base) else os.path.join(base, name)


def _suffix(place: str) -> str:
    return os.path.splitext(place)[1].lower()
