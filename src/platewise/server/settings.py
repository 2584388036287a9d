"""How the server is set up."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from platewise.errors import OptionError
from platewise.events.settings import DeliverySettings

DEFAULT_PORT = 8080
DEFAULT_QUEUE_SIZE = 128
DEFAULT_MAX_UPLOAD_MB = 32
_MAX_UPLOAD_MB = 500


@dataclass(frozen=True, slots=True)
class ServerSettings:
    host: str = "127.0.0.1"
    port: int = DEFAULT_PORT
    token: str | None = field(default=None, repr=False)
    read_without_token: bool = False
    allow_origins: tuple[str, ...] = ()
    certfile: Path | None = None
    keyfile: Path | None = None
    queue_size: int = DEFAULT_QUEUE_SIZE
    """The most pictures that may be arriving, waiting or being read."""
    max_upload_mb: float = DEFAULT_MAX_UPLOAD_MB
    reading: Mapping[str, Any] = field(default_factory=dict)
    """Keywords for `Pipeline`."""
    delivery: DeliverySettings = field(default_factory=DeliverySettings)
    review: Path | None = None
    """A data set whose model-made labels are to be checked."""

    def __post_init__(self) -> None:
        if not 0 <= self.port < 2**16:
            raise OptionError(f"--port must be from 0 to 65535, not {self.port}")
        if self.queue_size < 1:
            raise OptionError("--queue must be 1 or more")
        if not 0 < self.max_upload_mb <= _MAX_UPLOAD_MB:
            raise OptionError(f"--max-upload must be above 0 and at most {_MAX_UPLOAD_MB}")
        if self.keyfile and not self.certfile:
            raise OptionError("--tls-key needs --tls-cert")
        if self.token is not None and not (self.token and all("!" <= char <= "~" for char in self.token)):
            raise OptionError("the token must be printable ASCII without spaces, or clients cannot send it")
