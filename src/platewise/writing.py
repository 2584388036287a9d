"""The output of runs that must survive a crash, and be resumed."""

import json
import os
from pathlib import Path
from typing import Any

from platewise.errors import DataError, OptionError


def write_atomically(path: Path, content: bytes) -> None:
    """A kill or a power cut leaves the old file or the new one, never a part."""
    unfinished = path.with_name(".unfinished")
    with unfinished.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    unfinished.replace(path)


def earlier_settings(path: Path, format_version: int) -> dict[str, Any] | None:
    """What an earlier sitting left in this JSON file of `--out`, or None if the folder is new or empty."""
    folder = path.parent
    if folder.is_file():
        raise OptionError(f"{folder}: --out names a file, not a folder")
    if all(entry.name.startswith(".") for entry in folder.glob("*")):
        return None
    try:
        settings = json.loads(path.read_bytes())
        version = settings.pop("format")
    except ValueError as error:
        raise DataError(f"{path}: not valid JSON ({error}); mend it, or name a new folder with --out") from None
    except (OSError, KeyError, TypeError, AttributeError):
        raise OptionError(f"{folder}: this folder holds other files; name a new one with --out") from None
    if version != format_version:
        raise DataError(f"{path}: format {version!r} needs a newer platewise")
    return settings
