"""A source, and how to watch it."""

import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from platewise.errors import OptionError
from platewise.video.addresses import without_secrets

Source = str | int | os.PathLike[str]

DEFAULT_RATE = 5.0
DEFAULT_COOLDOWN = 30.0
LONGEST_NAME = 200


@dataclass(frozen=True, slots=True)
class Camera:
    source: Source = field(repr=False)
    """A file, a URL, or a webcam's number."""
    name: str = ""
    """The `source` of its events. By default, the source itself without its password."""
    zone: Any = ()
    """Where to look: see `zones.ZoneLike`."""
    rate: float = DEFAULT_RATE
    """Searches a second while something moves. A plate that is being voted on gets more."""
    cooldown: float = DEFAULT_COOLDOWN
    """Seconds that a plate must be out of sight to count as a new passage."""
    draw: str | Path | None = None
    """Where to write an annotated video."""
    reading: Mapping[str, Any] = field(default_factory=dict)
    """The keywords of `Pipeline`."""

    def __post_init__(self) -> None:
        name = self.name or without_secrets(self.address)[-LONGEST_NAME:]
        # A file's name may hold bytes that are no text, which JSON, SQLite and MQTT cannot carry.
        object.__setattr__(self, "name", re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "?", name))
        if not self.address:
            raise OptionError("a source is a file, a URL or a webcam's number, and cannot be empty")
        if len(self.name) > LONGEST_NAME:
            raise OptionError(f"a camera's name has at most {LONGEST_NAME} characters")
        if not self.rate > 0:
            raise OptionError(f"the rate must be above 0, not {self.rate:g}")
        if not 0 <= self.cooldown < math.inf:
            raise OptionError(f"the cooldown must be 0 seconds or more, not {self.cooldown:g}")

    @property
    def address(self) -> str:
        return str(self.source) if isinstance(self.source, int) else os.fspath(self.source)
