import random
from base64 import b64encode
from dataclasses import replace

import pytest

from platewise.errors import OptionError
from platewise.events.database import Database
from platewise.events.dispatcher import Dispatcher
from platewise.events.erasure import erase_plate
from platewise.events.log import correct
from platewise.events.settings import DeliverySettings
from platewise.results import WatchMatch
from tests.events.samples import event, texts, write_log

PRIVATE_CROP = b"its own crop" * 1000


def erase(log, plate):
    with Database(log) as database:
        return erase_plate(database, plate)


def test_no_byte_of_a_plate_is_left_even_while_a_camera_runs(log, receiver):
    draw = random.Random(0)
    events = [event(f"XQ{draw.randrange(10**5):05}", minute=draw.randrange(999)) for _ in range(2000)]
    for place in range(0, 2000, 100):
        events[place] = event("XQ5555Z", minute=draw.randrange(999), crop_jpeg=PRIVATE_CROP)
    traces = (b"XQ5555Z", PRIVATE_CROP[:24], b64encode(PRIVATE_CROP)[:32])

    def found():
        stored = b"".join(path.read_bytes() for path in log.parent.glob("events.db*") if "shm" not in path.name)
        return [trace in stored for trace in traces]

    with Dispatcher(DeliverySettings(log=log, webhook=(receiver.url,))) as dispatcher:
        dispatcher.accept(events)
        assert found() == [True] * 3
        erased = erase(log, "xq-5555 z")
        assert found() == [False] * 3
        assert (erased.events, erased.undelivered) == (20, 20)
        assert list(dispatcher.undelivered().values()) == [1980]
    assert len(texts(log)) == 1980


def test_an_erased_event_does_not_come_back(log):
    seen = event()
    erase(write_log(log, [seen]), seen.text)
    write_log(log, [seen, replace(seen, type="ended"), event("NEW1")])
    assert texts(log) == ["NEW1"]


def test_records_that_name_the_plate_in_other_ways_go_too(log, receiver):
    corrected, first_misread = event("AB123CD"), event("AB123C")
    near_match = event("AB128CD", watchlist=WatchMatch("AB123CD", "Flat 4", "near"))
    messages = [corrected, near_match, first_misread, replace(first_misread, type="ended", text="AB123CD")]
    write_log(log, [*messages, event("AB123CE")], webhook=(receiver.url,))
    with Database(log) as database, database.writing() as sql:
        correct(sql, replace(corrected, text="ZZ1"))
    assert erase(log, "AB123CD")[1:] == (3, 4)
    assert texts(log) == ["AB123CE"]


@pytest.mark.parametrize("plate", ["", " - ", "AB*", "AB?"])
def test_only_a_whole_plate_can_be_erased(log, plate):
    write_log(log, [event("AB"), event("")])
    with pytest.raises(OptionError):
        erase(log, plate)
    assert len(texts(log)) == 2
