import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from io import BytesIO

import av
import httpx2
import pytest
from PIL import Image

from platewise.cli import main
from platewise.events.database import default_database
from tests.events.receivers import HttpReceiver
from tests.events.samples import event, eventually, texts
from tests.server.running import BEARER, TOKEN


@contextmanager
def serving(*options):
    command = [sys.executable, "-m", "platewise", "serve", "--port", "0", *map(str, options)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(line for line in process.stderr if line.startswith("Serving on http://127.0.0.1:")).split()[-1]
            with httpx2.Client(base_url=url, timeout=60, trust_env=False) as client:
                yield process, client
        finally:
            process.kill()


def write_drive_past(path, photo):
    picture = Image.open(BytesIO(photo))
    with av.open(str(path), "w") as video:
        stream = video.add_stream("mpeg4", 10, width=640, height=480, bit_rate=4_000_000)
        for step in range(20):
            video.mux(stream.encode(av.VideoFrame.from_image(picture.crop((step * 15, 100, step * 15 + 640, 580)))))
        video.mux(stream.encode())


def test_cameras_run_in_the_same_process(tmp_path, car, monkeypatch):
    monkeypatch.setenv("PLATEWISE_TOKEN", TOKEN)
    write_drive_past(tmp_path / "drive.mp4", car)
    (tmp_path / "cameras.toml").write_text(f'[[camera]]\nname = "drive"\nsource = "{tmp_path / "drive.mp4"}"\n')
    with serving("--watch", tmp_path / "cameras.toml") as (process, client):
        assert client.get("/v1/events").status_code == 401
        [shown] = eventually(lambda: client.get("/v1/events", headers=BEARER).json()["events"])
        assert (shown["text"], shown["source"]) == ("PW482KT", "drive") and shown["crop_url"]
        assert 'platewise_frames_total{source="drive"}' in client.get("/metrics", headers=BEARER).text
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130 and "Traceback" not in process.stderr.read()
    assert texts(default_database()) == ["PW482KT"]


def test_sigterm_flushes_and_no_plate_is_printed(tmp_path):
    receiver = HttpReceiver()
    with serving("--log", tmp_path / "events.db", "--webhook", receiver.url) as (process, client):
        client.post("/v1/events", json=event().to_dict())
        client.get("/v1/events?plate=AB123CD")
        process.terminate()
        assert process.wait(30) == 0
        printed = process.stderr.read()
    assert "1 messages wait" in printed and "AB123CD" not in printed


def test_a_port_in_use(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["serve", "--port", str(taken.getsockname()[1])]) == 1
    assert "already in use" in capsys.readouterr().err


@pytest.mark.parametrize(
    "option", ["--port=70000", "--queue=0", "--max-upload=0", "--token=", "--tls-key=k", "--threads=0"]
)
def test_senseless_options(option, capsys):
    assert main(["serve", "--port=0", option]) == 2
    assert option.strip("-").partition("=")[0] in capsys.readouterr().err
