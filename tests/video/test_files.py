"""Video files as cameras and phones write them, whole and damaged."""

import os
import shutil
import threading
from datetime import UTC, datetime

import numpy as np
import pytest

from platewise.errors import OptionError, VideoError
from platewise.video.camera import Camera
from platewise.video.watching import watch
from tests.video.clips import at_rate, driving, plate_box, read_clip, write_clip

A, B = "KT482AB", "MX905LR"
TWO_CARS = driving((A, {0: -100, 2: 740}), (B, {4: -100, 6: 740}))
PARKED = driving((A, {0: 320, 9: 320}))


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_rotation_is_applied_and_boxes_are_upright(tmp_path, turns):
    [event] = watch(write_clip(tmp_path / "phone.mp4", PARKED, at_rate(1), turns=turns))

    assert event.text == A
    assert event.box == pytest.approx(plate_box(320), abs=5)


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mkv", "libx264"), ("a.ts", "libx264"), ("a.h264", "libx264"), ("a.avi", "mpeg4"), ("a.flv", "libx264")],
)
def test_other_formats_end_without_an_error(tmp_path, name, codec):
    events = list(watch(write_clip(tmp_path / name, TWO_CARS, at_rate(6), codec=codec)))

    assert [event.text for event in events] == [A, B]
    assert events[0].first_seconds < events[1].first_seconds


def test_the_calls_keywords_fill_in_what_a_camera_leaves_open(parked_car):
    [event] = watch(Camera(parked_car, name="own"), name="given", region="fr")
    assert (event.source, event.formatted) == ("own", "KT-482-AB")
    assert not list(watch(Camera(parked_car), zone="0,0,10%,10%"))


def test_seconds_follow_the_frames_own_times(tmp_path):
    times = [*at_rate(2, 30), *(4 + at_rate(2, 4))]

    assert list(watch(write_clip(tmp_path / "a.mp4", TWO_CARS, times)))[1].first_seconds == pytest.approx(4.5, abs=0.3)


def test_time_goes_on_where_joined_recordings_start_again(tmp_path):
    parts = [
        write_clip(tmp_path / "part.ts", driving((text, {0: -100, 2: 740})), at_rate(3)).read_bytes() for text in (A, B)
    ]
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))

    first, second = watch(tmp_path / "joined.ts")

    assert second.first_seconds - first.first_seconds == pytest.approx(3, abs=0.3)


def test_times_count_from_when_the_file_was_recorded(tmp_path):
    dated = write_clip(tmp_path / "a.mp4", PARKED, at_rate(1), metadata={"creation_time": "2025-03-04T05:06:07Z"})
    undated = write_clip(tmp_path / "b.mp4", PARKED, at_rate(2))
    os.utime(undated, (1_700_000_002, 1_700_000_002))

    assert next(watch(dated)).first_time == datetime(2025, 3, 4, 5, 6, 7, tzinfo=UTC)
    assert next(watch(undated)).first_time.timestamp() == pytest.approx(1_700_000_000, abs=0.2)


def test_a_title_in_another_encoding_does_no_harm(tmp_path):
    path = write_clip(tmp_path / "a.mp4", PARKED, at_rate(1), metadata={"title": "Tor Sud"})
    path.write_bytes(path.read_bytes().replace(b"Tor Sud", "Tor Süd".encode("latin-1")))

    assert [event.text for event in watch(path)] == [A]


@pytest.mark.parametrize(("name", "options"), [("a.mp4", {"movflags": "faststart"}), ("a.mkv", None)])
def test_a_cut_off_file_gives_its_events_and_then_an_error(tmp_path, name, options):
    path = write_clip(tmp_path / name, TWO_CARS, at_rate(6), options=options)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * 0.4)])
    events = []

    with pytest.raises(VideoError, match=f"{name}: it is cut off after"):
        for event in watch(path, ended=True):
            events.append((event.type, event.text))
    assert events == [("seen", A), ("ended", A)]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("missing.mp4", None, "No such file"),
        ("empty.mp4", b"", "not a video"),
        ("notes.mp4", b"hello\n" * 99, "not a video"),
        ("notes.txt", b"hello\n" * 999, "no video"),
    ],
)
def test_a_bad_file_is_named_and_costs_the_others_nothing(tmp_path, one_car, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    texts = []

    with pytest.raises(VideoError, match=f"{name}: .*{cause}"):
        for event in watch(tmp_path / name, one_car):
            texts.append(event.text)
    assert texts == [A]


def test_a_name_with_a_colon_is_a_file(tmp_path, one_car, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(one_car, "gate 12:30 é.mp4")

    assert [event.source for event in watch("gate 12:30 é.mp4")] == ["gate 12:30 é.mp4"]


def test_a_source_that_is_named_twice_gives_two_names(one_car):
    assert {event.source for event in watch(one_car, one_car, name="gate")} == {"gate", "gate#2"}


def test_events_do_not_depend_on_the_number_of_threads(one_car):
    alone, ahead = (list(watch(one_car, ended=True, threads=threads)) for threads in (1, 3))

    assert [(each.box, each.frames) for each in alone] == [(each.box, each.frames) for each in ahead]


def test_leaving_the_loop_stops_the_threads(tmp_path):
    before = set(threading.enumerate())
    events = watch(write_clip(tmp_path / "a.mp4", TWO_CARS, at_rate(6)))
    next(events)
    events.close()

    assert set(threading.enumerate()) <= before


def test_a_pattern_leaves_other_vehicles_out(tmp_path):
    assert [event.text for event in watch(write_clip(tmp_path / "a.mp4", TWO_CARS, at_rate(6)), pattern="MX.*")] == [B]


def test_the_annotated_video_has_every_frame_at_its_time(tmp_path):
    times = [0, 0.1, 0.2, 0.3, 0.9, 1.0, 1.7]
    clip = write_clip(tmp_path / "a.mp4", PARKED, times, turns=1)

    list(watch(clip, draw=tmp_path / "drawn.mp4"))

    drawn_times, pictures = read_clip(tmp_path / "drawn.mp4")
    assert drawn_times == pytest.approx(times, abs=0.002)
    rows, columns = np.nonzero(pictures[-1][..., 1].astype(int) - pictures[-1][..., 0] > 120)  # the green outline
    assert rows.max() == pytest.approx(plate_box(320)[3], abs=5)
    assert columns.min() == pytest.approx(plate_box(320)[0], abs=5)


def test_drawing_never_overwrites_a_source(one_car, tmp_path):
    os.link(one_car, tmp_path / "link.mp4")
    for target in (one_car, tmp_path / "link.mp4"):
        with pytest.raises(OptionError, match="of its own"):
            watch(one_car, draw=target)


def test_a_drawing_that_cannot_be_written_is_named(one_car, tmp_path):
    with pytest.raises(VideoError, match=r"drawn\.mp4: cannot be written"):
        list(watch(one_car, draw=tmp_path / "nowhere" / "drawn.mp4"))
