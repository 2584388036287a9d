"""Running cameras, and handing each message to its camera's outputs."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from platewise.errors import PlatewiseError
from platewise.events.dispatcher import Dispatcher
from platewise.events.settings import DeliverySettings
from platewise.results import Message
from platewise.video.camera import Camera
from platewise.video.watching import Watcher

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Post:
    """A camera, and where its events go."""

    camera: Camera
    delivery: DeliverySettings = field(default_factory=DeliverySettings)


class Monitor:
    """Inside `with`, iterate over it once: each message comes after it has been logged and queued for delivery."""

    def __init__(self, posts: Sequence[Post]) -> None:
        self._watcher = Watcher([post.camera for post in posts])
        self.feeds = self._watcher.feeds
        self._deliveries = {feed.name: post.delivery for feed, post in zip(self.feeds, posts, strict=True)}
        self._dispatchers: dict[DeliverySettings, Dispatcher] = {}
        self._messages = self._dispatched()

    def __enter__(self) -> "Monitor":
        with ExitStack() as stack:
            for delivery in dict.fromkeys(self._deliveries.values()):
                names = [name for name, own in self._deliveries.items() if own == delivery]
                self._dispatchers[delivery] = stack.enter_context(Dispatcher(delivery, sources=names))
            self._open_outputs = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with self._open_outputs:
            self.stop()
            for _message in self._messages:  # a caller that has stopped listening must not cost the outputs anything
                pass

    def __iter__(self) -> Iterator[Message | PlatewiseError]:
        return self._messages

    def _dispatched(self) -> Iterator[Message | PlatewiseError]:
        for item in self._watcher:
            if isinstance(item, PlatewiseError):
                yield item
            else:
                yield self._dispatchers[self._deliveries[item.source]].send(item)

    def stop(self) -> None:
        """End all open tracks, and then the iteration."""
        self._watcher.stop()


@contextmanager
def monitor_in_background(posts: Sequence[Post]) -> Iterator[Monitor]:
    """Watch while the block runs; errors go to the logger. Leaving it flushes open tracks and deliveries."""

    def run() -> None:
        try:
            for item in monitor:
                if isinstance(item, PlatewiseError):
                    log.error("%s", item)
        except Exception:
            log.exception("the cameras have stopped")

    with Monitor(posts) as monitor:
        thread = threading.Thread(target=run, name="platewise-monitor")
        thread.start()
        try:
            yield monitor
        finally:
            monitor.stop()
            thread.join()
