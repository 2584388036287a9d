"""What kind of source a name stands for, and how to show it without its password."""

import re
import sys
from dataclasses import dataclass, field
from datetime import datetime
from typing import BinaryIO
from urllib.parse import quote

from platewise.errors import OptionError

_STREAM_SCHEMES = ("http", "https", "rtmp", "rtmps", "rtsp", "rtsps", "srt", "udp")
_SCHEME = re.compile(r"([a-z][a-z0-9+]+)://", re.IGNORECASE)
_AUTHORITY = re.compile(r"(?:(?P<login>[^/?#]*)@)?(?P<host>\[[\w:.%]+\]|[\w.-]+)(?::\d+)?(?=[/?]|$)")
_LATER_HOST = re.compile(r"@(\[|[\w-]+[.:/])")
# A URL that is mistyped is taken for a file's name, and shown in the error.
_MISTYPED_LOGIN = re.compile(r"^([a-z]{2,}:?/+)?[a-z][^\s/\\:]+:\S*@", re.IGNORECASE)
_SECRET_PARAMETER = re.compile(r"((?:pass|pwd|pas\b|psw|token|key|secret|auth|sig)[a-z]*=)[^&]*", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Address:
    """What to hand to FFmpeg."""

    shown: str
    target: str = field(repr=False)
    is_live: bool = False
    format: str | None = None
    options: dict[str, str] = field(default_factory=dict)
    copy: BinaryIO | None = None
    """An open file to read in place of `target`."""
    written: datetime | None = None
    """When the original of `copy` was last written."""


def parse_address(source: str) -> Address:
    """`source` is a file, a URL, or a webcam's number or device."""
    shown = without_secrets(source)
    if source.isdecimal() or source.startswith(("/dev/video", "/dev/v4l/", "video=")):
        return _webcam(source)
    scheme = _SCHEME.match(source.strip())
    if scheme is None:
        return Address(shown, f"file:{source}")  # the prefix keeps a colon in the name from meaning a protocol
    protocol = scheme[1].lower()
    if protocol not in _STREAM_SCHEMES:
        raise OptionError(f"{shown}: a camera's URL starts with one of {', '.join(_STREAM_SCHEMES)}")
    # The default five seconds of probing would be five seconds of delay. Over UDP, lost packets smear plates.
    options = {"analyzeduration": "500000", "fpsprobesize": "0", "rtsp_flags": "prefer_tcp"}
    login, place = _split_login(source.strip()[scheme.end() :])
    escaped = f"{quote(login, safe=':%')}@" if login else ""
    return Address(shown, f"{protocol}://{escaped}{place}", True, None, options)


def without_secrets(source: str) -> str:
    """Drop the login before the host, and mask the parameters that some cameras take instead."""
    head, separator, rest = source.partition("://")
    bare = head + separator + _split_login(rest)[1] if separator else _MISTYPED_LOGIN.sub(r"\1", source)
    return _SECRET_PARAMETER.sub(r"\1***", bare) if ":" in source or "?" in source else bare


def _split_login(rest: str) -> tuple[str, str]:
    """Part what follows a URL's scheme. People paste passwords as they are, with any of / ? # and @ in them."""
    authority = _AUTHORITY.match(rest)
    if authority and ("." in authority["host"] or not _LATER_HOST.search(rest, authority.end())):
        return authority["login"] or "", rest[authority.start("host") :]
    login, _, place = rest.rpartition("@")
    return login, place


def _webcam(source: str) -> Address:
    if sys.platform == "darwin":
        return Address(source, f"{source}:none", True, "avfoundation", {"framerate": "30"})
    if sys.platform == "win32":
        if source.isdecimal():
            raise OptionError(f'{source}: on Windows, name the webcam, as in "video=Integrated Camera"')
        return Address(source, source, True, "dshow")
    device = f"/dev/video{source}" if source.isdecimal() else source
    # Webcams start at 640 x 480; the driver takes the nearest size that it has.
    return Address(source, device, True, "v4l2", {"video_size": "1280x720"})
