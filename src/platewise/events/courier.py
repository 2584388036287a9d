"""The thread that takes one receiver's messages from the outbox, in order, until each is confirmed."""

import logging
import threading
import time
from pathlib import Path

from filelock import FileLock, Timeout

from platewise.errors import DataError
from platewise.events import outbox
from platewise.events.database import Database
from platewise.events.receiver import Receiver, Refused, Unavailable, short_hash

logger = logging.getLogger(__name__)

FIRST_PAUSE_SECONDS = 0.25
LONGEST_PAUSE_SECONDS = 10
IDLE_SECONDS = 1
"""How often to look for messages that another process has left."""
SET_ASIDE_SECONDS = 60
LONGEST_SET_ASIDE_SECONDS = 3600
GRACE_SECONDS = 3
"""How long a run that has finished waits for a receiver that is down."""
FLUSH_SECONDS = 30
"""And how long for one that is slow."""


class Courier:
    def __init__(self, path: Path, receiver: Receiver) -> None:
        self._receiver = receiver
        self._database = Database(path)
        self._database.configure("synchronous = NORMAL")  # a confirmation lost to a power cut only repeats a message
        with self._database.writing() as sql:
            outbox.recall_set_aside(sql, receiver.name)
        # Processes that share an outbox take turns. The system frees the lock of one that is killed.
        self._turn = FileLock(f"{path.resolve()}-{short_hash(receiver.name)}.lock", blocking=False)
        self._wake = threading.Event()
        self._finishing_since: float | None = None
        self._abandoned = False
        self._last_delivery = 0.0
        self._trouble: str | None = None
        self._thread = threading.Thread(target=self._run, name="platewise-courier", daemon=True)
        receiver.open()
        self._thread.start()

    def wake(self) -> None:
        self._wake.set()

    def finish(self) -> None:
        """Ask the thread to end once the outbox is empty, or the receiver is not taking messages."""
        self._finishing_since = self._finishing_since or time.monotonic()
        self.wake()

    def close(self) -> None:
        self.finish()
        try:
            self._thread.join(FLUSH_SECONDS - self._seconds_finishing())
        finally:
            self._abandoned = True
            self._receiver.close()

    def _run(self) -> None:
        pause = FIRST_PAUSE_SECONDS
        with self._database:
            while not self._abandoned:
                self._wake.clear()
                finishing = self._finishing_since is not None
                if self._empty_the_outbox():
                    if finishing:
                        return
                    pause = FIRST_PAUSE_SECONDS
                    self._wake.wait(IDLE_SECONDS)
                elif min(self._seconds_finishing(), time.monotonic() - self._last_delivery) > GRACE_SECONDS:
                    return
                else:
                    self._wake.wait(FIRST_PAUSE_SECONDS if finishing else pause)
                    pause = min(2 * pause, LONGEST_PAUSE_SECONDS)

    def _empty_the_outbox(self) -> bool:
        try:
            if self._next_parcel():
                with self._turn:
                    while not self._abandoned and (parcel := self._next_parcel()):
                        self._deliver(parcel)
        except Timeout:
            return False
        except (Unavailable, DataError, OSError) as error:
            self._warn(f"{error}; its messages wait in the outbox")
            return False
        return True

    def _deliver(self, parcel: outbox.Parcel) -> None:
        try:
            self._receiver.deliver(parcel.message)
        except Refused as refusal:
            excess = parcel.refusals + 1 - refusal.attempts
            aside = 0 if excess < 0 else min(SET_ASIDE_SECONDS * (excess + 1), LONGEST_SET_ASIDE_SECONDS)
            with self._database.writing() as sql:
                outbox.note_refusal(sql, parcel, set_aside_seconds=aside)
            if not aside:
                raise
            self._warn(f"{refusal}; such messages are set aside and tried again later")
            return
        with self._database.writing() as sql:
            outbox.remove(sql, parcel)
        self._last_delivery = time.monotonic()
        if self._trouble:
            self._trouble = None
            logger.warning("%s takes messages again", self._receiver.name)

    def _next_parcel(self) -> outbox.Parcel | None:
        with self._database.reading() as sql:
            return outbox.next_parcel(sql, self._receiver.name)

    def _seconds_finishing(self) -> float:
        return time.monotonic() - self._finishing_since if self._finishing_since else 0

    def _warn(self, trouble: str) -> None:
        if trouble != self._trouble:
            logger.warning("%s: %s", self._receiver.name, trouble)
        self._trouble = trouble
