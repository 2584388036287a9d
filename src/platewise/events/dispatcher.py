"""The one door for messages: it marks them by the watch list, logs them, and queues them for receivers."""

import logging
import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Self, TypeVar

from platewise.errors import DataError
from platewise.events import log, outbox
from platewise.events.database import Database, default_database
from platewise.events.erasure import prune_log, prune_outbox
from platewise.events.receiver import Receiver
from platewise.events.settings import DeliverySettings
from platewise.events.watchlist import Watchlist
from platewise.results import Event, Message

if TYPE_CHECKING:
    from platewise.events.courier import Courier

logger = logging.getLogger(__name__)
AnyMessage = TypeVar("AnyMessage", bound=Message)

WRITE_PATIENCE_SECONDS = 1
CLOSE_PATIENCE_SECONDS = 30
PRUNE_EVERY_SECONDS = 600
MAX_UNWRITTEN = 10_000


class Dispatcher:
    """Thread-safe. Leaving its `with` block flushes; what receivers have not taken by then waits for the next run.

    with Dispatcher(DeliverySettings(log=Path("events.db")), sources=["gate"]) as dispatcher:
        marked = dispatcher.send(event)
    """

    def __init__(self, settings: DeliverySettings, sources: Sequence[str] = ()) -> None:
        self.settings = settings
        self._watchlist = Watchlist(settings.watchlist, near=settings.watchlist_near) if settings.watchlist else None
        self._receivers = _receivers(settings, sources)
        self._couriers: list[Courier] = []
        self._database: Database | None = None
        self._unwritten: deque[Message] = deque()
        self._dropped = 0
        self._sending = threading.Lock()
        self._closed = threading.Event()
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        if not (self.settings.log or self._receivers):
            return self
        with ExitStack() as cleanup:
            database = cleanup.enter_context(Database(self.settings.log or default_database(), create=True))
            self._database = database
            self._prune(database)
            cleanup.callback(self._report_undelivered)
            if self._receivers:
                from platewise.events.courier import Courier

                for receiver in self._receivers.values():
                    self._couriers.append(Courier(database.path, receiver))
                    cleanup.callback(self._couriers[-1].close)
                for courier in self._couriers:
                    cleanup.callback(courier.finish)  # all at once, so that their waits do not add up
            database.configure(f"busy_timeout = {WRITE_PATIENCE_SECONDS * 1000:.0f}")
            housekeeper = threading.Thread(target=self._keep_house, name="platewise-housekeeper", daemon=True)
            housekeeper.start()
            cleanup.callback(self._write_the_rest, database)
            cleanup.callback(housekeeper.join)
            cleanup.callback(self._closed.set)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def send(self, message: AnyMessage) -> AnyMessage:
        """Return the message with its watch list mark, once it is on disk. Never waits for a receiver.

        While the file cannot be written (a full disk, an erasure under way), messages are held in memory.
        """
        message = self.mark(message)
        with self._sending:
            if len(self._unwritten) >= MAX_UNWRITTEN:
                self._dropped += 1
            elif self._unwritten:
                self._unwritten.append(message)
            else:
                try:
                    self._write([message])
                except DataError as error:
                    self._unwritten.append(message)
                    logger.warning("%s; events are held in memory until it can be written", error)
        return message

    def accept(self, messages: Sequence[Message]) -> int:
        """For senders that can try again: write all of the messages or raise DataError. Counts the new ones."""
        return self._write([self.mark(message) for message in messages])

    def mark(self, message: AnyMessage) -> AnyMessage:
        if self._watchlist and isinstance(message, Event):
            return replace(message, watchlist=self._watchlist.match(message.text))
        return message

    def undelivered(self) -> dict[str, int]:
        """The number of messages in the outbox for each receiver, those of other runs included."""
        if self._database is None:
            return {}
        with self._database.reading() as sql:
            return dict.fromkeys(self._receivers, 0) | outbox.waiting(sql)

    def _write(self, messages: Sequence[Message]) -> int:
        if self._database is None:
            if self.settings.log or self._receivers:
                raise RuntimeError("use the Dispatcher in a `with` block")
            return len(messages)
        with self._database.writing() as sql:
            new = [message for message in messages if not self.settings.log or log.record(sql, message)]
            for message in new if self._receivers else ():
                outbox.enqueue(sql, message, self._receivers)
                for receiver in self._receivers.values():
                    receiver.observe(message)
        for courier in self._couriers:
            courier.wake()
        return len(new)

    def _write_unwritten(self) -> None:
        held = list(self._unwritten.copy())
        if held:
            self._write(held)
            with self._sending:
                for _ in held:
                    self._unwritten.popleft()

    def _write_the_rest(self, database: Database) -> None:
        database.configure(f"busy_timeout = {CLOSE_PATIENCE_SECONDS * 1000:.0f}")
        try:
            self._write_unwritten()
        except DataError as error:
            raise DataError(f"{error}; {len(self._unwritten) + self._dropped} messages are lost") from error
        if self._dropped:
            raise DataError(f"{database.path}: {self._dropped} messages were lost while it could not be written")

    def _keep_house(self) -> None:
        pruned = time.monotonic()
        while self._database and not self._closed.wait(WRITE_PATIENCE_SECONDS):
            try:
                self._write_unwritten()
                if time.monotonic() - pruned > PRUNE_EVERY_SECONDS:
                    pruned = time.monotonic()
                    with Database(self._database.path, patience_seconds=WRITE_PATIENCE_SECONDS) as own_connection:
                        self._prune(own_connection)
            except DataError as error:
                logger.debug("%s; trying again later", error)

    def _prune(self, database: Database) -> None:
        if not (keep_days := self.settings.keep_days):
            return
        # The default file is shared with runs that have other rules.
        receivers = self.undelivered() if self.settings.log else self._receivers
        if count := prune_outbox(database, keep_days, receivers):
            logger.warning("gave up on %d messages that were not delivered within --keep-days", count)
        if self.settings.log:
            prune_log(database, keep_days)

    def _report_undelivered(self) -> None:
        for name, count in self.undelivered().items():
            if count and name in self._receivers and self._database:
                logger.warning("%s: %d messages wait in %s for the next run", name, count, self._database.path)


def _receivers(settings: DeliverySettings, sources: Sequence[str]) -> dict[str, Receiver]:
    """Their libraries are imported only for those who use them."""
    receivers: list[Receiver] = []
    if settings.webhook:
        from platewise.events.signatures import own_secret
        from platewise.events.webhook import Webhook

        receivers += [Webhook(url, settings.webhook_secret or own_secret()) for url in settings.webhook]
    if settings.mqtt:
        from platewise.events.mqtt import Broker

        receivers.append(Broker(settings.mqtt, sources))
    return {receiver.name: receiver for receiver in receivers}
