"""Live sources, against real servers."""

import json
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from datetime import UTC, datetime

import pytest

from platewise.errors import OptionError, VideoError
from platewise.reading.pipeline import Pipeline
from platewise.results import Event
from platewise.video import recordings
from platewise.video.camera import Camera
from platewise.video.watching import Watcher, watch
from tests.events.receivers import HttpReceiver
from tests.events.samples import eventually
from tests.video.cameras import PASSWORD
from tests.video.clips import driving, put_car, road


class Messages(list):
    @property
    def types(self):
        return [message.type for message in self]

    @property
    def seen(self):
        return [message.text for message in self if message.type == "seen"]


@contextmanager
def watching(*cameras):
    """Yields a list that fills with the messages, and the watcher."""
    watcher, messages = Watcher([Camera(each) if isinstance(each, str) else each for each in cameras]), Messages()
    thread = threading.Thread(target=lambda: [messages.append(message) for message in watcher])
    thread.start()
    try:
        yield messages, watcher
    finally:
        watcher.stop()
        thread.join()


@contextmanager
def command(*words):
    with subprocess.Popen(
        [sys.executable, "-m", "platewise", "watch", "--json", *map(str, words)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        deadline = threading.Timer(60, process.kill)
        deadline.start()
        try:
            yield process
        finally:
            deadline.cancel()
            process.kill()


def test_rtsp_comes_back_after_an_outage_and_the_parked_car_does_not_repeat(rtsp, parked_car, caplog):
    rtsp.publish(parked_car)
    with watching(rtsp.url()) as (messages, watcher):
        eventually(lambda: messages.seen)
        rtsp.stop()
        eventually(lambda: "source_down" in messages.types)
        assert not watcher.feeds[0].is_up
        rtsp.start()
        rtsp.publish(parked_car)
        eventually(lambda: messages.types.count("source_up") == 2)
        frames = watcher.feeds[0].frames
        eventually(lambda: watcher.feeds[0].frames > frames + 25)

    assert messages.types == ["source_up", "seen", "ended", "source_down", "source_up"]
    seen = messages[1]
    assert (seen.text, seen.source, seen.first_seconds) == ("KT482AB", f"rtsp://127.0.0.1:{rtsp.port}/gate", None)
    assert 0 < (datetime.now(UTC) - seen.first_time).total_seconds() < 60
    assert "down" in caplog.text
    assert PASSWORD not in repr(messages) + caplog.text


def test_a_wrong_password_is_named_as_the_cause_but_never_shown(rtsp, parked_car):
    rtsp.publish(parked_car)
    with command(rtsp.url(password="hunter2"), "--status") as process:
        down = process.stdout.readline()
        process.terminate()
        out, err = process.communicate()

    assert json.loads(down)["type"] == "source_down"
    assert "401" in err
    assert "hunter2" not in down + out + err


def test_several_sources_at_once_and_a_dead_one_holds_up_none(rtsp, mjpeg, parked_car, one_car):
    rtsp.publish(parked_car)
    sources = {"rtsp": rtsp.url(), "dead": rtsp.url("nobody"), "mjpeg": mjpeg.url, "file": one_car}
    with watching(*(Camera(source, name) for name, source in sources.items())) as (messages, _):
        eventually(lambda: len(messages.seen) == 3)

    assert {message.source for message in messages if message.type == "seen"} == {"rtsp", "mjpeg", "file"}
    assert [message.source for message in messages if message.type == "source_down"] == ["dead"]


def test_a_camera_that_freezes_counts_as_down(mjpeg, monkeypatch):
    monkeypatch.setattr(recordings, "TIMEOUT_SECONDS", 1.0)
    with watching(mjpeg.url) as (messages, _):
        eventually(lambda: messages.seen)
        mjpeg.is_frozen = True
        eventually(lambda: "source_down" in messages.types)
        mjpeg.is_frozen, mjpeg.scene = False, driving(("MX905LR", {0: 320, 999: 320}))
        eventually(lambda: len(messages.seen) == 2)

    assert messages.types[:5] == ["source_up", "seen", "ended", "source_down", "source_up"]
    assert messages.seen == ["KT482AB", "MX905LR"]


def test_a_slow_machine_drops_frames_and_does_not_fall_behind(mjpeg, caplog):
    detector, delays = Pipeline(threads=1).detector, []

    class SlowDetector:
        def detect(self, picture, threshold):
            shown_at = picture.rgb[0, 0].mean() / 20
            delays.append(time.monotonic() - mjpeg.began - shown_at)
            time.sleep(0.8)
            return detector.detect(picture, threshold)

    def clocked(seconds):
        picture = put_car(road(), "KT482AB", 100 + 50 * seconds)
        picture[:16, :16] = min(seconds * 20, 255)
        return picture

    mjpeg.scene = clocked
    with watching(Camera(mjpeg.url, reading={"detector": SlowDetector()})) as (messages, watcher):
        eventually(lambda: len(delays) >= 7)

    assert messages.seen == ["KT482AB"]
    assert watcher.feeds[0].dropped > 20
    assert "frames were dropped" in caplog.text
    assert max(delays) < 2.5  # without dropping, the seventh would be nearly 4 s late


def test_a_file_on_a_web_server_is_played_once(mjpeg, one_car):
    url, mjpeg.file = mjpeg.url.replace("stream", "clip.mp4"), one_car.read_bytes()
    [event] = watch(url)
    assert event.text == "KT482AB"
    assert event.first_seconds < 1

    mjpeg.file = mjpeg.file[: len(mjpeg.file) // 2]
    with pytest.raises(VideoError, match="cut off") as raised:
        list(watch(url))
    assert PASSWORD not in str(raised.value)


def test_a_url_that_gives_one_picture_is_refused(mjpeg):
    with pytest.raises(VideoError, match="single picture"):
        list(watch(mjpeg.url.replace("stream", "snapshot.jpg")))


def test_ctrl_c_in_python_gives_the_open_tracks_first(mjpeg):
    before, events = signal.signal(signal.SIGINT, signal.default_int_handler), []
    try:
        with pytest.raises(KeyboardInterrupt):
            for event in watch(mjpeg.url, ended=True):
                events.append(event)
                if event.type == "seen":
                    threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
    finally:
        signal.signal(signal.SIGINT, before)

    assert [(type(event), event.type) for event in events] == [(Event, "seen"), (Event, "ended")]


@pytest.mark.parametrize(("number", "code"), [(signal.SIGTERM, 0), (signal.SIGINT, 130)])
def test_signals_flush_open_tracks_even_if_the_camera_is_silent(mjpeg, tmp_path, number, code):
    with command(mjpeg.url, "--ended", "--draw", tmp_path / "live.mp4") as process:
        seen = json.loads(process.stdout.readline())
        mjpeg.is_frozen = True
        process.send_signal(number)
        out = process.stdout.readline()
        mjpeg.stop()  # or else the process waits for the connection to time out
        rest, err = process.communicate()

    assert (process.returncode, "Traceback" in err) == (code, False), err
    assert [(line["type"], line["id"]) for line in map(json.loads, (out + rest).splitlines())] == [
        ("ended", seen["id"])
    ]
    assert [event.text for event in watch(tmp_path / "live.mp4")] == ["KT482AB"]


LEAVES_A_LOOP_OPEN = """
import atexit, sys, threading
atexit.register(lambda: print(threading.active_count()))  # the last thing before Python shuts down
import platewise
from platewise.video import recordings
recordings.TIMEOUT_SECONDS = 1.0
events = platewise.watch(sys.argv[1])
print(next(events).text, flush=True)
sys.stdin.read()
"""


def test_no_thread_is_left_in_ffmpeg_when_a_program_ends_before_a_silent_camera(mjpeg):
    words = [sys.executable, "-c", LEAVES_A_LOOP_OPEN, mjpeg.url]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "KT482AB\n"
            mjpeg.is_frozen = True
            time.sleep(0.1)
            assert (process.communicate(timeout=60)[0], process.returncode) == ("1\n", 0)
        finally:
            process.kill()


def test_a_camera_whose_feed_fails_is_let_go_while_the_others_go_on(mjpeg):
    with watching(Camera(mjpeg.url, "astray", zone="5000,5000,6000,6000"), mjpeg.url) as (messages, _):
        eventually(lambda: any(isinstance(message, OptionError) for message in messages))
        eventually(lambda: [thread.name for thread in threading.enumerate()].count("platewise-receiver") == 1)


def test_an_event_outlives_kill_9_and_an_absent_receiver(mjpeg, tmp_path):
    receiver = HttpReceiver()
    outputs = ["--log", tmp_path / "events.db", "--webhook", receiver.url, "--webhook-secret", "whsec_" + "a" * 32]
    with command(mjpeg.url, *outputs) as process:
        seen = json.loads(process.stdout.readline())
        process.kill()
    mjpeg.scene = driving()
    receiver.start()
    try:
        with command(mjpeg.url, *outputs):
            eventually(lambda: seen["id"] in [request.json["id"] for request in receiver.taken])
    finally:
        receiver.stop()

    stored = b"".join(path.read_bytes() for path in tmp_path.glob("events.db*"))
    assert b"KT482AB" in stored
    assert b"s3cret" not in stored + b"".join(request.body for request in receiver.requests)
