"""Places, which are absolute local paths or s3:// URLs, and the file systems behind them."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from tempfile import TemporaryFile

from pyarrow import ArrowInvalid
from pyarrow.fs import FileSelector, FileSystem, FileType, LocalFileSystem

from platewise.errors import DataError, OptionError, PlatewiseError
from platewise.video.addresses import Address, parse_address, without_secrets

S3 = "s3://"
S3_SETTINGS = ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_EC2_METADATA_DISABLED")
"""The variables that say where requests go. None of them is a secret."""

_SCHEME = re.compile(r"[a-z][a-z0-9+]+://", re.IGNORECASE)
_S3_URL = re.compile(r"s3://(?P<bucket>[\w.-]+)(?P<key>/.*)?", re.IGNORECASE | re.DOTALL)
_OBJECT_REFUSED = re.compile("ACCESS_DENIED|INVALID_OBJECT_STATE")  # the second is an object in cold storage
_COPY_BYTES = 16 << 20


class StorageError(PlatewiseError):
    """The storage has failed, through no fault of one file. That must stop the run, and not become error rows."""


def is_url(name: str) -> bool:
    return bool(_SCHEME.match(name))


def is_remote(place: str) -> bool:
    return place.startswith(S3)


def place_of(name: str) -> str:
    """One spelling for all the ways to write a file's name, so that it gets one row. A link to a file stays itself."""
    if not is_url(name):
        folder, file = os.path.split(os.path.abspath(name))  # noqa: PTH100 - pathlib is too slow for millions
        return os.path.join(_real_folder(folder), file)  # noqa: PTH118
    url = _S3_URL.fullmatch(name)
    if url is None:
        raise OptionError(
            f"{without_secrets(name)}: object storage is named s3://BUCKET/PATH; "
            "its server goes in AWS_ENDPOINT_URL, and its keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
        )
    return f"{S3}{url['bucket']}{(url['key'] or '').rstrip('/')}"


def locate(place: str) -> tuple[FileSystem, str]:
    """The file system of a place, and its path there."""
    if not is_remote(place):
        return LocalFileSystem(), place
    path = place.removeprefix(S3)
    return _bucket(path.partition("/")[0]), path


def is_file(place: str) -> bool:
    if not is_remote(place):
        return os.path.isfile(place)  # noqa: PTH113 - unlike pathlib's, this never raises
    try:
        with _blaming(place):
            files, path = locate(place)
            return files.get_file_info(path).type == FileType.File
    except DataError:
        return False


def objects_below(place: str) -> Iterator[str]:
    """The objects whose keys start with `place` and a slash, in order, without hidden ones."""
    with _blaming(place):
        files, path = locate(place)
        keys = sorted(info.path for info in files.get_file_info(FileSelector(path, recursive=True)) if info.is_file)
    return (S3 + key for key in keys if "/." not in key[len(path) :])


def read_bytes(place: str, most_bytes: int) -> bytes:
    with _blaming(place):
        files, path = locate(place)
        with files.open_input_file(path) as file:
            if file.size() > most_bytes:
                raise DataError(f"{place}: larger than the limit of {most_bytes // 10**6} MB")
            return file.read()


@contextmanager
def video_at(place: str) -> Iterator[Address]:
    """A local file as it is, or a copy of an object. That has no name, so not even a kill leaves it behind."""
    if not is_remote(place):
        yield parse_address(place)
        return
    with TemporaryFile() as copy:
        with _blaming(place):
            files, path = locate(place)
            with files.open_input_stream(path, compression=None) as original:
                shutil.copyfileobj(original, copy, _COPY_BYTES)
            copy.seek(0)
            written = files.get_file_info(path).mtime
        yield Address(place, place, copy=copy, written=written)


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise DataError(f"{place}: No such file or directory") from None
    except (OSError, ArrowInvalid) as error:
        is_own_fault = isinstance(error, ArrowInvalid) or _OBJECT_REFUSED.search(str(error))
        raise (DataError if is_own_fault else StorageError)(f"{place}: {error}") from None


@cache
def _bucket(name: str) -> FileSystem:
    # Else the AWS SDK asks a cloud's metadata address for a region and keys, wherever the bucket is.
    os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
    # Its default, checksums that trail each upload, is refused by some servers other than Amazon's.
    os.environ.setdefault("AWS_REQUEST_CHECKSUM_CALCULATION", "when_required")
    return FileSystem.from_uri(S3 + name)[0]


@lru_cache(maxsize=4096)
def _real_folder(folder: str) -> str:
    return os.path.realpath(folder)
