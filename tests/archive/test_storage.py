import os
import shutil
from itertools import islice

import pytest

from platewise.archive import storage
from platewise.archive.running import Summary, batch
from platewise.archive.storage import StorageError
from platewise.errors import PlatewiseError
from tests.archive.archives import rows_in, sources_in, write_photos
from tests.sample import CAR, TEXT


def test_from_a_bucket_into_a_bucket(s3, clip, tmp_path):
    trip = s3.bucket / "trip"
    (trip / "day 2").mkdir(parents=True)
    for name in ("day 2/été #1?.jpg", ".hidden.jpg", "../trip-other.jpg"):
        shutil.copy(CAR, trip / name)
    shutil.copy2(clip, trip)
    for name in ("broken.jpg", "broken.mp4", "notes.txt"):
        (trip / name).write_text("no picture")
    (s3.bucket / "list.txt").write_text("trip/gate.mp4\ns3://plates/trip-other.jpg\ngone.jpg\n")
    assert batch("s3://plates/trip/", "s3://plates/out") == Summary(read=4, errors=2, skipped=0, earlier_errors=0)

    rows = {row["source"].removeprefix("s3://plates/trip/"): row for row in rows_in(s3.bucket / "out")}
    assert rows["day 2/été #1?.jpg"]["plates"][0]["text"] == TEXT
    assert rows["broken.mp4"]["error"].startswith("s3://plates/trip/broken.mp4: it is not a video")
    batch(clip, tmp_path / "local")
    [event], [local_event] = rows["gate.mp4"]["events"], rows_in(tmp_path / "local")[0]["events"]
    assert event["text"] == "KT482AB"
    assert abs(event["first_time"] - local_event["first_time"]).total_seconds() <= 1

    assert batch("s3://plates/list.txt", "s3://plates/out") == Summary(read=2, errors=1, skipped=1, earlier_errors=0)
    assert len(rows_in(s3.bucket / "out")) == 6


def test_the_copy_of_a_video_has_no_name_that_a_kill_could_leave(s3, clip):
    shutil.copy(clip, s3.bucket)
    with storage.video_at("s3://plates/gate.mp4") as address:
        assert os.fstat(address.copy.fileno()).st_nlink == 0
        assert address.copy.read() == clip.read_bytes()


def test_an_outage_stops_the_run_and_makes_no_error_rows(s3, tmp_path):
    write_photos(s3.bucket, 100)

    def with_an_outage(rows, _total):
        yield from islice(rows, 3)
        s3.process.kill()
        yield from rows

    with pytest.raises(StorageError, match=r"s3://plates/\d+\.jpg"):
        batch("s3://plates", tmp_path / "out", progress=with_an_outage, threads=1)
    assert 3 <= len(sources_in(tmp_path / "out")) < 100
    assert not any(row["error"] for row in rows_in(tmp_path / "out"))


def test_a_wrong_key_gets_a_message(s3, tmp_path, monkeypatch):
    write_photos(s3.bucket, 1)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(PlatewiseError, match="s3://plates: "):
        batch("s3://plates", tmp_path / "out")


def test_the_metadata_service_is_off_before_a_client_is_made(monkeypatch):
    class FileSystem:
        @staticmethod
        def from_uri(_uri):
            return os.environ.get("AWS_EC2_METADATA_DISABLED"), ""

    monkeypatch.setattr(storage, "FileSystem", FileSystem)
    monkeypatch.setattr(os, "environ", {})
    assert storage._bucket.__wrapped__("plates") == "true"
