from datetime import UTC, datetime, timedelta, timezone

from platewise.archive.parts import Parts
from platewise.archive.rows import photo_row, video_row
from platewise.results import Event, Plate, Vehicle
from tests.archive.archives import rows_in

BOX = (1.0, 2.0, 30.0, 40.0)


def test_vehicles_and_times_survive_even_in_a_row_of_megabytes(tmp_path):
    bus = Vehicle("bus", BOX, 0.75)
    noon = datetime(2026, 5, 1, 12, tzinfo=timezone(timedelta(hours=2)))
    event = Event("1", "ended", "gate.mp4", "川A12345", 0.9, noon, noon, 3, BOX, vehicle=bus)
    rows = [photo_row("a.jpg", [Plate(BOX, (), 0.5, vehicle=bus)]), video_row("gate.mp4", [event] * 5000)]

    Parts(str(tmp_path), {}).add(rows)
    photo, video = rows_in(tmp_path)
    last = video["events"][4999]
    assert photo["plates"][0]["vehicle"] == last["vehicle"] == {"kind": "bus", "box": list(BOX), "score": 0.75}
    assert (last["text"], last["first_time"]) == ("川A12345", datetime(2026, 5, 1, 10, tzinfo=UTC))
