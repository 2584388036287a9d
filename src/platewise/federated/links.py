"""The server's view of its sites, whether they are across a network or in this process."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping

from flwr.app import Message, RecordDict

from platewise.federated.messages import from_bytes, to_bytes

LONGEST_REASON = 200


class Link(ABC):
    """One connection to a site. A site that comes back has a new one."""

    name: str
    number: int

    @abstractmethod
    def call(self, request: bytes) -> bytes:
        """Raises OSError if the site is gone or too slow."""

    def close(self) -> None:  # noqa: B027
        pass


class Hub(ABC):
    expected: int
    """How many sites there are if all come."""
    say: Callable[[str], None]

    @abstractmethod
    def links(self) -> list[Link]:
        """Those that are open now."""

    @abstractmethod
    def wait_for(self, count: int, *, patiently: bool) -> None:
        """Until so many links are open. Unless `patiently`, give up after a while."""

    def ask(self, links: Iterable[Link], kind: str, content: RecordDict) -> dict[Link, Message]:
        """Put one request to all."""
        return self.exchange({link: Message(content, link.number, kind) for link in links})

    def exchange(self, requests: Mapping[Link, Message]) -> dict[Link, Message]:
        """The replies of those that gave one. The others are reported."""
        replies = self._map(lambda link: self._reply(link, requests[link]), list(requests))
        return {link: reply for link, reply in zip(requests, replies, strict=True) if reply is not None}

    def _map(self, call: Callable[[Link], Message | None], links: list[Link]) -> list[Message | None]:
        return [call(link) for link in links]

    def _reply(self, link: Link, request: Message) -> Message | None:
        try:
            content = link.call(to_bytes(request))
        except OSError as error:
            self.say(f"{link.name} dropped out: {'it took too long' if isinstance(error, TimeoutError) else error}")
            return None
        try:
            reply = from_bytes(content)
        except Exception:  # Flower and protobuf raise many types
            reply = None
        if reply is None or reply.metadata.src_node_id != link.number:
            self.say(f"{link.name} is left out: its reply makes no sense")
            return None
        if reply.has_error():
            self.say(f"{link.name} is left out: {(reply.error.reason or '')[:LONGEST_REASON]!a}")
            return None
        return reply
