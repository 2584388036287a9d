import json
import os
import shutil
import signal
from itertools import islice

import pyarrow.parquet as pq
import pytest

import platewise
from platewise.archive.running import Summary, batch
from platewise.cli import main
from platewise.errors import DataError, OptionError
from tests.archive.archives import finish, parts_in, rows_in, sources_in, start_batch, wait_for, write_photos
from tests.sample import CAR, TEXT


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "archive").mkdir()
    return tmp_path / "archive"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_rows_hold_what_read_and_watch_give(folder, out, clip, pipeline):
    shutil.copy(CAR, folder)
    shutil.copy2(clip, folder)
    assert batch(folder, out) == Summary(read=2, errors=0, skipped=0, earlier_errors=0)

    photo, video = pq.read_table(out).to_pylist()
    plates = [{"vehicle": None} | plate.to_dict() for plate in pipeline.read(CAR)]
    assert photo == {"source": str(folder / "car.jpg"), "kind": "photo", "plates": plates, "events": [], "error": None}
    assert plates[0]["text"] == TEXT

    [event], ended = video["events"], list(platewise.watch(clip, ended=True))[-1]
    assert (video["kind"], event["text"], event["direction"]) == ("video", "KT482AB", ended.direction)
    assert event["last_seconds"] == ended.to_dict()["last_seconds"]
    assert abs(event["first_time"] - ended.first_time).total_seconds() < 0.001
    assert set(ended.to_dict()) - set(event) == {"version", "id", "type", "source", "watchlist"}


def test_broken_files_become_error_rows_and_can_be_retried(folder, out, clip, capsys):
    good = write_photos(folder, 1)
    (folder / "cut.jpg").write_bytes(CAR.read_bytes()[:300])
    (folder / "cut.mp4").write_bytes(clip.read_bytes()[: clip.stat().st_size * 9 // 10])
    (folder / "empty.mov").touch()
    assert main(["batch", str(folder), str(out)]) == 1
    rows = {row["source"]: row for row in rows_in(out)}
    broken = [str(folder / name) for name in ("cut.jpg", "cut.mp4", "empty.mov")]
    assert sorted(rows) == good + broken
    assert all(rows[name]["error"].startswith(f"{name}: ") for name in broken)
    assert [event["text"] for event in rows[broken[1]]["events"]] == ["KT482AB"]
    assert "4 read, 3 of them with an error" in capsys.readouterr().err

    shutil.copy(CAR, folder / "cut.jpg")
    assert batch(folder, out) == Summary(read=0, errors=0, skipped=4, earlier_errors=3)
    (folder / "cut.mp4").unlink()
    assert batch(folder, out, retry_errors=True) == Summary(read=2, errors=1, skipped=1, earlier_errors=0)
    assert sources_in(out) == good + broken
    assert sorted(row["source"] for row in rows_in(out) if row["error"]) == broken[1:]


CRASHING_DECODER = """
import os, signal, sys

def crash(event, arguments):
    if event == "open" and str(arguments[0]).endswith("0002.jpg"):
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(crash)
"""


def test_a_broken_crop_does_not_spoil_its_batch(folder, out):
    crops = write_photos(folder, 11)
    (folder / "0009.jpg").write_bytes(b"no picture")
    assert batch(folder, out, crops=True) == Summary(read=11, errors=1, skipped=0, earlier_errors=0)
    assert sources_in(out) == crops
    assert [row["source"] for row in rows_in(out) if row["error"]] == [crops[9]]


@pytest.mark.parametrize("crops", [False, True])
def test_a_file_that_kills_the_process_gets_an_error_row_and_no_other(crops, folder, out, tmp_path, monkeypatch):
    photos = write_photos(folder, 6)
    (tmp_path / "sitecustomize.py").write_text(CRASHING_DECODER)
    monkeypatch.syspath_prepend(tmp_path)
    assert batch(folder, out, threads=2, crops=crops) == Summary(read=6, errors=1, skipped=0, earlier_errors=0)
    assert sources_in(out) == photos
    assert [row["error"] for row in rows_in(out) if not row["plates"]] == [
        f"{photos[2]}: reading it crashed the process ({signal.strsignal(signal.SIGKILL)})"
    ]


def test_a_detector_of_the_callers_own_is_used(folder, out):
    class Blind:
        def detect(self, picture, threshold):
            return []

    write_photos(folder, 1)
    batch(folder, out, detector=Blind())
    assert [(row["plates"], row["error"]) for row in rows_in(out)] == [([], None)]


def test_a_name_that_is_not_utf8_gets_one_row(folder, out):
    shutil.copy(CAR, folder / os.fsdecode(b"caf\xe9.jpg"))
    assert (batch(folder, out).read, batch(folder, out).read) == (1, 0)
    assert [(row["source"], row["error"]) for row in rows_in(out)] == [(f"{folder}/caf\\xe9.jpg", None)]


@pytest.mark.parametrize(("stop", "save_every"), [(signal.SIGKILL, 0), (signal.SIGTERM, 1000)])
def test_a_stopped_run_resumes_with_no_row_lost_or_doubled(folder, out, stop, save_every):
    photos = write_photos(folder, 40)
    blocker = folder / "0020.jpg"
    blocker.unlink()
    os.mkfifo(blocker)  # the run cannot get past it
    process = start_batch(folder, out, "--save-every", save_every, "--threads", 1)
    with blocker.open("wb"):
        wait_for(lambda: save_every or len(parts_in(out)) == 20, process)
        process.send_signal(stop)
        finish(process)  # the reading process has the same stderr, so this waits for its end too
    saved = len(sources_in(out))
    assert saved and sources_in(out) == photos[:saved]

    blocker.unlink()
    shutil.copy(photos[0], blocker)
    (out / ".draft-of-the-killed-run").write_bytes(b"PAR1")
    assert batch(folder, out) == Summary(read=40 - saved, errors=0, skipped=saved, earlier_errors=0)
    assert sources_in(out) == photos
    assert not list(out.glob(".*"))


def test_kills_in_the_midst_of_writing_lose_and_double_nothing(folder, out):
    photos = write_photos(folder, 100)
    for _ in range(2):
        before = len(parts_in(out))
        process = start_batch(folder, out, "--save-every", 0)
        wait_for(lambda before=before: len(parts_in(out)) > before + 2, process)
        process.kill()
        finish(process)
    batch(folder, out)
    assert sources_in(out) == photos


def test_a_later_run_takes_over_from_an_earlier_one(folder, out):
    photos = write_photos(folder, 4)

    def with_a_second_run(rows, _total):
        yield from islice(rows, 2)
        batch(folder, out)
        yield from rows

    with pytest.raises(DataError, match="a later run has taken this folder over"):
        batch(folder, out, save_every=0, progress=with_a_second_run)
    assert sources_in(out) == photos


def test_rows_of_other_options_are_not_mixed_in(folder, out):
    write_photos(folder, 1)
    assert main(["batch", str(folder), str(out), "--region", "fr", "--region", "de"]) == 0
    assert batch(folder, out, region="fr,de", threads=1).skipped == 1
    with pytest.raises(OptionError, match="were read with crops not set and region fr,de;"):
        batch(folder, out, crops=True)


def test_a_damaged_part_and_a_newer_format_are_named(folder, out):
    write_photos(folder, 1)
    batch(folder, out)
    parts_in(out)[0].write_bytes(b"PAR1")
    with pytest.raises(DataError, match=r"part-000001\.parquet: cannot be read"):
        batch(folder, out)
    (out / "_batch.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(DataError, match="format 2 needs a newer platewise"):
        batch(folder, out)


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["gone", "out"], 1, "No such file"),
        (["archive", "archive"], 2, "it holds other files"),
        (["archive", "archive/0000.jpg"], 2, "the results need a folder"),
        (["archive", "out", "--zone", "1,2"], 2, "a zone is"),
        (["archive", "out", "--region", "atlantis"], 2, "atlantis"),
    ],
)
def test_a_slip_is_refused_before_anything_is_written(folder, out, monkeypatch, capsys, words, status, message):
    write_photos(folder, 1)
    monkeypatch.chdir(folder.parent)
    assert main(["batch", *words]) == status
    assert message in capsys.readouterr().err
    assert not out.exists()
    assert len(list(folder.iterdir())) == 1
