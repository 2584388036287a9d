"""What kind of source a name stands for, and how to show it without its password."""

import re
import sys
from dataclasses import dataclass, field
from urllib.parse import quote

from platewise.errors import OptionError

_STREAM_SCHEMES = ("http", "https", "rtmp", "rtmps", "rtsp", "rtsps", "srt", "udp")
_SCHEME = re.compile(r"([a-z][a-z0-9+]+)://", re.IGNORECASE)
_HOST_AND_PORT = re.compile(r"(\[[0-9a-f:.]+\]|[^:@/?#]+)(:\d+)?([/?#]|$)", re.IGNORECASE)
# Also where the URL is mistyped, and so taken for a file's name.
_LOGIN = re.compile(r"^(\s*[a-z]+:?/+)?[^/:@]*:(?![\\/]).*@", re.IGNORECASE | re.DOTALL)
_USER_ALONE = re.compile(r"(?<=://)[^/?#]*@")
_SECRET_PARAMETER = re.compile(r"((?:pass|pwd|pas\b|psw|token|key|secret|auth|sig)[a-z]*=)[^&]*", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Address:
    """What to hand to FFmpeg."""

    shown: str
    target: str = field(repr=False)
    is_live: bool = False
    format: str | None = None
    options: dict[str, str] = field(default_factory=dict)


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
    return Address(shown, f"{protocol}://{_escape_login(source.strip()[scheme.end() :])}", True, None, options)


def without_secrets(source: str) -> str:
    """Drop the login before the host, and mask the parameters that some cameras take instead."""
    bare = _USER_ALONE.sub("", _LOGIN.sub(lambda login: login[1] or "", source))
    return _SECRET_PARAMETER.sub(r"\1***", bare)


def _escape_login(rest: str) -> str:
    """People paste passwords as they are, and a / ? or # in one would make the user's name the host."""
    login, at, place = rest.rpartition("@")
    if not at or _HOST_AND_PORT.match(rest):
        return rest
    return f"{quote(login, safe=':%')}@{place}"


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
