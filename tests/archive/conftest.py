import os
import shutil
import socket
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pytest

from platewise.archive import storage
from tests.archive.archives import wait_for
from tests.events.receivers import free_port
from tests.video.clips import at_rate, driving, write_clip


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """KT482AB crosses from left to right."""
    path = tmp_path_factory.mktemp("clip") / "gate.mp4"
    return write_clip(path, driving(("KT482AB", {0.3: -100, 2.5: 740})), at_rate(3), options={"movflags": "faststart"})


@dataclass
class S3Server:
    bucket: Path
    """What is in this folder is in s3://plates. The server lists it once, so fill it before the first request."""
    process: subprocess.Popen


@pytest.fixture
def s3(tmp_path, monkeypatch):
    """rclone's S3 server on loopback, with the environment set to reach it and nothing else."""
    if not shutil.which("rclone"):
        pytest.skip("needs rclone, as an S3 server")
    bucket, port = tmp_path / "buckets" / "plates", free_port()
    bucket.mkdir(parents=True)
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{port}")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "tester")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "not-a-secret")
    storage._bucket.cache_clear()

    def is_listening():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    options = ["--addr", f"127.0.0.1:{port}", "--auth-key", "tester,not-a-secret", "--quiet"]
    with subprocess.Popen(["rclone", "serve", "s3", *options, bucket.parent]) as process:
        try:
            wait_for(is_listening, process)
            yield S3Server(bucket, process)
        finally:
            process.kill()
