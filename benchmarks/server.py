"""Times `platewise serve` on loopback, beside the library and beside fast-alpr behind the same framework.

python benchmarks/server.py PHOTOS [--peer-python PYTHON --peer-script FILE]
python benchmarks/server.py PHOTOS --soak 10000

The peer's script has `load(threads)`, which returns a fast_alpr.ALPR; its Python needs fastapi, uvicorn[standard] and
python-multipart. The load comes from this process, on the same cores as the server.
"""

import argparse
import asyncio
import os
import re
import runpy
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

ROUTES = ("/v1/read", "/v1/plate-reader/", "/v1/vision/alpr")
CONNECTIONS = 64
FLOOD = 400
WARM_UP = 32
FASTAPI_THREADS = 40
PEER_SET_UPS = ("plain", "tuned")
"""With the default threads of the peer and of FastAPI; and with one single-threaded worker for each core, like ours."""


class Answer(NamedTuple):
    status: int
    seconds: float


class Server(NamedTuple):
    port: int
    process_id: int

    def megabytes(self) -> float:
        status = Path(f"/proc/{self.process_id}/status").read_text()
        return int(status.split("VmRSS:")[1].split()[0]) / 1000


def form_request(route: str, photo: bytes) -> bytes:
    head = b'--frontier\r\nContent-Disposition: form-data; name="upload"; filename="car.jpg"\r\n\r\n'
    body = head + photo + b"\r\n--frontier--\r\n"
    headers = f"Host: localhost\r\nContent-Type: multipart/form-data; boundary=frontier\r\nContent-Length: {len(body)}"
    return f"POST {route} HTTP/1.1\r\n{headers}\r\n\r\n".encode() + body


def load(server: Server, requests: Sequence[bytes], connections: int) -> tuple[list[Answer], float]:
    """Send each request once, over connections that stay open. Returns the answers and their number a second."""
    waiting, answers = iter(requests), []

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
        for request in waiting:
            sent = time.perf_counter()
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(head.lower().split(b"content-length:")[1].split()[0]))
            answers.append(Answer(int(head.split()[1]), time.perf_counter() - sent))
        writer.close()

    async def clients() -> None:
        await asyncio.gather(*(client() for _ in range(connections)))

    began = time.perf_counter()
    asyncio.run(clients())
    return answers, len(answers) / (time.perf_counter() - began)


def throughput(server: Server, route: str, photos: Sequence[bytes]) -> float:
    requests = [form_request(route, photo) for photo in photos]
    load(server, requests[:WARM_UP], CONNECTIONS)
    answers, rate = load(server, requests, CONNECTIONS)
    if refused := [answer.status for answer in answers if answer.status != 200]:
        raise SystemExit(f"{route} answered {Counter(refused)}")
    return rate


@contextmanager
def started(command: Sequence[Any]) -> Iterator[Server]:
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            lines = (re.match(r"Serving on .*:(\d+)", line) for line in process.stderr or ())
            yield Server(int(next(filter(None, lines))[1]), process.pid)
        finally:
            process.kill()


@contextmanager
def our_server() -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "platewise", "serve", "--port=0", "--log", Path(folder, "events.db")]
        with started(command) as server:
            yield server


def serve_the_peer(script: Path, set_up: str) -> None:
    import cv2
    import numpy as np
    import uvicorn
    from fastapi import FastAPI, UploadFile

    tuned = set_up == "tuned"
    alpr, app = runpy.run_path(str(script))["load"](1 if tuned else 0), FastAPI()
    workers = ThreadPoolExecutor(len(os.sched_getaffinity(0)) if tuned else FASTAPI_THREADS)

    def read(photo: bytes) -> list[str]:
        results = alpr.predict(cv2.imdecode(np.frombuffer(photo, np.uint8), cv2.IMREAD_COLOR))
        return [result.ocr.text for result in results if result.ocr]

    @app.post(ROUTES[0])
    async def route(upload: UploadFile) -> list[str]:
        return await asyncio.wrap_future(workers.submit(read, await upload.read()))

    listener = socket.create_server(("127.0.0.1", 0))
    print(f"Serving on 127.0.0.1:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])


def library_throughput(photos: Sequence[bytes]) -> float:
    from platewise import Pipeline

    pipeline = Pipeline()
    list(pipeline.read_many(photos[:WARM_UP]))
    began = time.perf_counter()
    return len(list(pipeline.read_many(photos))) / (time.perf_counter() - began)


def milliseconds(answers: Sequence[Answer]) -> str:
    times = [answer.seconds * 1000 for answer in answers]
    return f"median {statistics.median(times):.1f} ms, slowest {max(times):.0f} ms"


def compare(photos: Sequence[bytes], args: argparse.Namespace) -> None:
    library = library_throughput(photos)
    print(f"{len(photos)} photos\n{'Pipeline.read_many':20} {library:6.1f} a second")
    with our_server() as server:
        rates = [throughput(server, route, photos) for route in ROUTES]
        for route, rate in zip(ROUTES, rates, strict=True):
            print(f"{route:20} {rate:6.1f} a second, {rate / library:.0%} of the library")
        requests = [form_request(ROUTES[0], photo) for photo in photos]
        print(f"one at a time: {milliseconds(load(server, requests[::4], 1)[0])}")
        answers, _ = load(server, list(islice(cycle(requests), FLOOD)), FLOOD)
        for status in sorted({answer.status for answer in answers}):
            alike = [answer for answer in answers if answer.status == status]
            print(f"{FLOOD} at once: {len(alike)} got {status}, {milliseconds(alike)}")
    for set_up in PEER_SET_UPS if args.peer_python else ():
        command = [args.peer_python, __file__, args.photos, "--be-peer", set_up, "--peer-script", args.peer_script]
        with started(command) as peer:
            rate = throughput(peer, ROUTES[0], photos)
        print(f"{'fast-alpr, ' + set_up:20} {rate:6.1f} a second; {ROUTES[0]} is {rates[0] / rate:.2f} times as fast")


def soak(photos: Sequence[bytes], count: int) -> None:
    rounds, statuses = 10, Counter[int]()
    requests = cycle([form_request(ROUTES[0], photo) for photo in photos])
    with our_server() as server:
        for _ in range(rounds):
            answers, rate = load(server, list(islice(requests, count // rounds)), CONNECTIONS)
            statuses.update(answer.status for answer in answers)
            print(f"{dict(statuses)}  {rate:.1f} a second  {server.megabytes():.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of JPEGs")
    parser.add_argument("--peer-python")
    parser.add_argument("--peer-script", type=Path)
    parser.add_argument("--soak", type=int, metavar="REQUESTS", help="watch the memory through this many instead")
    parser.add_argument("--be-peer", choices=PEER_SET_UPS, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.be_peer:
        return serve_the_peer(args.peer_script, args.be_peer)
    photos = [path.read_bytes() for path in sorted(args.photos.rglob("*.jpg"))]
    return soak(photos, args.soak) if args.soak else compare(photos, args)


if __name__ == "__main__":
    main()
