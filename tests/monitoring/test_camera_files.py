from pathlib import Path

import pytest

from platewise.cli import main
from platewise.errors import DataError
from platewise.events.settings import DeliverySettings
from platewise.monitoring.camera_files import load_posts
from platewise.monitoring.monitor import Monitor, monitor_in_background
from tests.events.samples import eventually
from tests.video.cameras import MjpegCamera
from tests.video.clips import at_rate, driving, write_clip

TWO_CARS = driving(("KT482AB", {0: 150, 99: 150}), ("MX905LR", {0: 480, 99: 480}))


def load(folder, text, options=None, **delivery):
    (folder / "cameras.toml").write_text(text, "utf-8")
    return load_posts([str(folder / "cameras.toml")], options or {}, DeliverySettings(**delivery))


def logged(path, capsys):
    capsys.readouterr()
    assert main(["events", "--log", str(path), "--json"]) == 0
    return capsys.readouterr().out


def test_a_camera_overrides_the_file_which_overrides_the_command_line(tmp_path):
    text = """\ufeff
        region = "eu"
        keep-days = 7
        [[camera]]
        source = "rtsp://admin:hunter2@127.0.0.1/in"
        webhook = ""
        [[camera]]
        Name = "exit"
        source = 0
        region = ["br"]
        log = "exit.db"
    """
    options = {"rate": 9, "reading": {"region": "us", "strict": True}}
    first, second = load(tmp_path, text, options, log=Path("all.db"), webhook=("http://127.0.0.1/hook",))

    assert (first.camera.name, first.camera.rate) == ("rtsp://127.0.0.1/in", 9)
    assert first.camera.reading == {"region": "eu", "strict": True}
    assert first.delivery == DeliverySettings(log=Path("all.db"), keep_days=7)
    assert (second.camera.name, second.camera.address, second.camera.reading["region"]) == ("exit", "0", ["br"])
    assert (second.delivery.log, second.delivery.webhook) == (tmp_path / "exit.db", ("http://127.0.0.1/hook",))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", r"needs a \[\[camera\]\]"),
        ("[[camera]]\nsource = rtsp://a:hunter2@b", "line 2"),
        ("version = 2\n[[camera]]\nsource = 0", "version 2"),
        ("version = '1'\n[[camera]]\nname = 'b'", "camera 1: it has no source"),
        ("[[camera]]\nname = 'a'", "camera 1: it has no source"),
        ("[[camera]]\nsource = 0\n[[camera]]\nsource = 1\nzones = '0,0,9,9'", "camera 2: .*did you mean zone"),
        ("[[camera]]\nsource = 0\nrate = '5'", "rate must be a number"),
        ("[[camera]]\nsource = 0\nwebhook = ['http://a:hunter2@b', 1]", "webhook must be text"),
        ("[[camera]]\nsource = 0\nzone = [1, 2, 3]", "a zone is"),
        ("name = 'a'\n[[camera]]\nsource = 0\n[[camera]]\nsource = 1", "called 'a' too"),
    ],
)
def test_mistakes_are_named(tmp_path, text, cause):
    with pytest.raises(DataError, match=f"cameras.toml: .*{cause}") as raised:
        load(tmp_path, text)
    assert "hunter2" not in str(raised.value)


def test_each_camera_has_its_own_zone_and_log(tmp_path, capsys):
    write_clip(tmp_path / "lanes.mp4", TWO_CARS, at_rate(1))
    (tmp_path / "cameras.toml").write_text("""
        source = "lanes.mp4"
        camera = [
            { name = "in", zone = [0, 0, 320, 360], log = "in.db" },
            { name = "out", zone = "50%,0,100%,100%", log = "out.db" },
        ]
    """)

    assert main(["watch", str(tmp_path / "cameras.toml")]) == 0

    for name, own, other in (("in", "KT482AB", "MX905LR"), ("out", "MX905LR", "KT482AB")):
        events = logged(tmp_path / f"{name}.db", capsys)
        assert own in events and other not in events and f'"{name}"' in events


def test_the_log_gets_the_ends_although_the_caller_stops_listening(tmp_path, capsys):
    clip = write_clip(tmp_path / "lanes.mp4", TWO_CARS, at_rate(1))

    with Monitor(load_posts([str(clip)], {}, DeliverySettings(log=tmp_path / "events.db"))) as monitor:
        assert next(iter(monitor)).type == "seen"

    assert logged(tmp_path / "events.db", capsys).count('"ended"') == 2


def test_in_the_background(tmp_path, capsys, caplog):
    camera = MjpegCamera(TWO_CARS)
    camera.start()
    posts = load_posts([camera.url, str(tmp_path / "missing.mp4")], {}, DeliverySettings(log=tmp_path / "events.db"))
    try:
        with monitor_in_background(posts) as monitor:
            eventually(lambda: monitor.feeds[0].searched >= 3)
            assert monitor.feeds[0].is_up
    finally:
        camera.stop()

    assert logged(tmp_path / "events.db", capsys).count('"ended"') == 2
    assert "missing.mp4: No such file" in caplog.text
