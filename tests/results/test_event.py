import json
from datetime import datetime, timedelta, timezone

import numpy as np
import pytest

from platewise.errors import DataError
from platewise.results import Event, SourceStatus, WatchMatch, message_from_dict
from tests.events.samples import JPEG, NOON, event


def test_an_event_survives_json():
    whole = event(
        "京A12345",
        type="ended",
        first_seconds=1.5,
        last_seconds=3.5,
        direction="left",
        region="cn",
        watchlist=WatchMatch("京A12345", "Van", "near"),
        crop_jpeg=JPEG,
    )
    assert message_from_dict(json.loads(json.dumps(whole.to_dict(crop=True)))) == whole


def test_a_status_survives_json():
    status = SourceStatus("source_down", "gate", "timed out", NOON)
    assert message_from_dict(json.loads(json.dumps(status.to_dict()))) == status


def test_the_crop_is_left_out_unless_asked_for():
    assert "crop_jpeg" not in event(crop_jpeg=JPEG).to_dict()


def test_times_keep_their_zone():
    dhaka = datetime(2026, 3, 1, 18, 0, 0, 123456, timezone(timedelta(hours=6)))
    assert event(at=dhaka).to_dict()["first_time"] == "2026-03-01T18:00:00.123+06:00"


def test_numpy_numbers_become_plain_ones():
    fields = event(confidence=np.float32(0.5), box=np.arange(4, dtype=np.float32)).to_dict()
    assert json.loads(json.dumps(fields))["box"] == [0, 1, 2, 3]


def test_unknown_fields_are_passed_over():
    assert Event.from_dict(event().to_dict() | {"colour": "red"}).text == "AB123CD"


@pytest.mark.parametrize(
    ("change", "message"),
    [({"version": 2}, "schema version 2"), ({"first_time": "noon"}, "malformed"), ({"box": [1]}, "malformed")],
)
def test_what_cannot_be_read_is_refused(change, message):
    with pytest.raises(DataError, match=message):
        Event.from_dict(event().to_dict() | change)
