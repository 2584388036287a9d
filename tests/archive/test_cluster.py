import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from platewise.archive.cluster import _Actor, _check_address
from platewise.archive.worker import Settings
from platewise.errors import OptionError, PlatewiseError
from tests.archive.archives import PATIENCE_SECONDS, finish, rows_in, start_batch, wait_for, write_photos
from tests.events.receivers import free_port
from tests.sample import TEXT

pytest.importorskip("ray")
psutil = pytest.importorskip("psutil")  # Ray brings it

# With reporting off, a head still posts that fact, and finds its own address by way of a public one.
LOOPBACK_ONLY = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}


@pytest.fixture
def cluster(s3, monkeypatch):
    """Its address, and the process of each node. The nodes are not told where the S3 server is."""
    (Path.home() / "ray_bootstrap_config.yaml").write_text("{}")  # else the head asks metadata addresses for its cloud
    with tempfile.TemporaryDirectory(prefix="ray") as short_folder:  # a socket's path has at most 107 bytes
        for name, value in (LOOPBACK_ONLY | {"RAY_TMPDIR": short_folder, "RAY_AUTH_MODE": "token"}).items():
            monkeypatch.setenv(name, value)
        env = os.environ | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{free_port()}"}
        command = [sys.executable, Path(__file__).with_name("two_nodes.py")]
        with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as nodes:
            address, *node_ids = nodes.stdout.readline().split()
            yield address, [psutil.Process(int(node_id)) for node_id in node_ids]
            nodes.communicate(timeout=PATIENCE_SECONDS)


def opened_by_a_reader(pipe):
    """Its writing end, which keeps that reader waiting; or None."""
    with suppress(OSError):
        return os.fdopen(os.open(pipe, os.O_WRONLY | os.O_NONBLOCK), "wb")


def workers_of(node):
    return [child for child in node.children() if "MapWorker" in " ".join(child.cmdline())]


def test_a_cluster_loses_a_node_and_a_worker_but_no_row(cluster, s3, clip, tmp_path):
    address, (head, second) = cluster
    shutil.copy(clip, s3.bucket)
    (s3.bucket / "broken.jpg").write_text("no picture")
    objects = [f"s3://plates/{Path(path).name}" for path in write_photos(s3.bucket, 23)]
    files = write_photos(tmp_path / "everywhere", 24)
    sources = ["s3://plates/gate.mp4", "s3://plates/broken.jpg", *objects, *files]
    (tmp_path / "list.txt").write_text("\n".join(sources))
    # Pipes in place of some photos hold both workers in the midst of a share.
    pipes = [Path(path) for path in files[1::3]]
    for pipe in pipes:
        pipe.unlink()
        os.mkfifo(pipe)
    held = {}

    def are_both_held():
        held.update({pipe: end for pipe in pipes if pipe not in held and (end := opened_by_a_reader(pipe))})
        return len(held) == 2

    driver = start_batch(tmp_path / "list.txt", "s3://plates/out", "--ray", address, "--save-every", 0.5)
    try:
        wait_for(are_both_held, driver)
        for pipe in pipes:
            pipe.unlink()
            shutil.copy(files[0], pipe)
        [first_worker], [second_worker] = workers_of(head), workers_of(second)
        for process in (second_worker, second, first_worker):
            process.kill()
        status, messages = finish(driver)
    finally:
        driver.kill()
        for end in held.values():
            end.close()

    assert (status, messages.splitlines()[-1]) == (1, "s3://plates/out: 49 read, 1 of them with an error")
    rows = rows_in(s3.bucket / "out")
    texts = sorted((row["source"], [found["text"] for found in row["plates"] + row["events"]]) for row in rows)
    expected = dict.fromkeys(sources, [TEXT]) | {sources[0]: ["KT482AB"], sources[1]: []}  # noqa: RUF024
    assert texts == sorted(expected.items())


def test_a_node_that_cannot_see_the_files_stops_the_run(tmp_path):
    missing = str(tmp_path / "car.jpg")
    result = _Actor(Settings(), {}, missing)({"places": pickle.dumps([missing])})
    assert "cannot see it" in str(pickle.loads(result["outcome"]))


def test_wrong_addresses_get_a_quick_answer():
    for address in ("local", "", "ray://127.0.0.1:10001", "127.0.0.1:port"):
        with pytest.raises(OptionError, match="HOST:PORT"):
            _check_address(address)
    with pytest.raises(PlatewiseError, match="no Ray cluster answers"):
        _check_address(f"127.0.0.1:{free_port()}")
