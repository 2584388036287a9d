"""Small archives, and ways to run `platewise batch` on them and to see its rows."""

import subprocess
import sys
import time

import cv2
import pyarrow.parquet as pq

from tests.sample import car

PATIENCE_SECONDS = 600


def write_photos(folder, count):
    folder.mkdir(parents=True, exist_ok=True)
    jpeg = cv2.imencode(".jpg", car(0.4)[..., ::-1])[1].tobytes()
    paths = [folder / f"{number:04}.jpg" for number in range(count)]
    for path in paths:
        path.write_bytes(jpeg)
    return [str(path) for path in paths]


def parts_in(out):
    return sorted(out.glob("*.parquet"))


def rows_in(out):
    return [row for part in parts_in(out) for row in pq.ParquetFile(part).read().to_pylist()]


def sources_in(out):
    return sorted(row["source"] for row in rows_in(out))


def start_batch(*words, env=None):
    command = [sys.executable, "-m", "platewise", "batch", *map(str, words)]
    return subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True)


def finish(process):
    """Its exit code and its messages."""
    try:
        _, messages = process.communicate(timeout=PATIENCE_SECONDS)
    finally:
        process.kill()
    return process.returncode, messages


def wait_for(condition, process):
    """What `condition` gives, once that is anything. `process` must last until then."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        assert process.poll() is None, process.stderr and process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found
