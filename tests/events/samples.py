"""Events to test with, and ways to look at a log."""

import time
from datetime import UTC, datetime, timedelta

from platewise.events.database import Database
from platewise.events.dispatcher import Dispatcher
from platewise.events.search import Query, search_all
from platewise.events.settings import DeliverySettings
from platewise.results import Event, new_id

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)
JPEG = b"\xff\xd8\xff\xe0 a crop"


def event(text="AB123CD", *, minute=0, at=None, **fields):
    first = at or NOON + timedelta(minutes=minute)
    usual = {
        "id": new_id(),
        "type": "seen",
        "source": "gate",
        "formatted": text,
        "confidence": 0.9,
        "first_time": first,
        "last_time": first + timedelta(seconds=2),
        "frames": 5,
        "box": (10.0, 20.0, 110.0, 45.0),
    }
    return Event(text=text, **(usual | fields))


def write_log(path, messages, **settings):
    with Dispatcher(DeliverySettings(log=path, **settings)) as dispatcher:
        dispatcher.accept(list(messages))
    return path


def logged(path, **query):
    with Database(path) as database:
        return [entry.fields for entry in search_all(database, Query(**query))]


def texts(path, **query):
    return [fields["text"] for fields in logged(path, **query)]


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return result
