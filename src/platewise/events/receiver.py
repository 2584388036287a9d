"""What the outbox asks of a webhook or a broker."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from hashlib import sha256
from urllib.parse import SplitResult, urlsplit

from platewise.errors import OptionError
from platewise.results import Message


class Unavailable(Exception):
    """The receiver takes no messages now. Its text holds no password."""


class Refused(Unavailable):
    """The receiver would not take this message, and may take others."""

    def __init__(self, reason: str, *, attempts: int = 1) -> None:
        super().__init__(reason)
        self.attempts = attempts
        """How often to try before later messages may pass this one."""


class Receiver(ABC):
    def __init__(self, option: str, url: str, schemes: Collection[str]) -> None:
        self.url = _checked(option, url, schemes)
        address = self.url.netloc.rpartition("@")[2]
        # A path or query is often the secret, so it is only hashed. Waiting messages outlive a change of password.
        target = short_hash(f"{self.url.path}?{self.url.query}")
        self.name = f"{self.url.scheme}://{address}#{target}"
        """Names the receiver in the outbox and in warnings."""

    @abstractmethod
    def deliver(self, message: Message) -> None:
        """Return once the receiver has confirmed the message, or raise `Unavailable`."""

    def open(self) -> None:  # noqa: B027
        """Start to connect, without waiting."""

    def observe(self, message: Message) -> None:  # noqa: B027
        """Hear of a message as it happens, before it is queued. Must not wait."""

    def close(self) -> None:  # noqa: B027
        """Say goodbye."""


def short_hash(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:8]


def _checked(option: str, url: str, schemes: Collection[str]) -> SplitResult:
    starts = " or ".join(f"{scheme}://" for scheme in schemes)
    problem = OptionError(
        f"{option} takes a URL with a host that starts with {starts}; percent-encode / ? # in a password"
    )
    try:
        parts = urlsplit(url.strip())
        valid = parts.scheme in schemes and parts.hostname and parts.port != 0 and parts.hostname.encode("idna")
    except ValueError:
        raise problem from None  # the cause would show the password
    if not valid or parts.fragment or " " in str(parts.hostname):
        raise problem
    return parts
