"""Measure `platewise watch`: a file beside fast-alpr, a still scene, four live streams, and memory.

usage: python benchmarks/video.py [--peer-python PYTHON] [file] [still] [live] [memory]

Needs ../shared and the dev extra; `live` needs MediaMTX on the PATH, and `memory` Linux.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import av
import numpy as np

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))  # for the tests' drawn clips and RTSP server

from platewise.video.addresses import parse_address  # noqa: E402
from platewise.video.camera import Camera  # noqa: E402
from platewise.video.recordings import Recording  # noqa: E402
from platewise.video.watching import Watcher, watch  # noqa: E402
from tests.video.cameras import RtspServer  # noqa: E402
from tests.video.clips import at_rate, driving, write_clip  # noqa: E402

SHARED = ROOT.parent / "shared"
CLIP = SHARED / "data" / "toll-gate.mp4"
CLIP_SECONDS = 18.7
WATCH = [sys.executable, "-m", "platewise", "watch", "--json"]
STILL_SECONDS = 120
STREAMS = 4
LONG_FRAMES = 100_000


def timed(command):
    began = time.perf_counter()
    lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
    return time.perf_counter() - began, lines


def measure_file(_folder, args):
    runs = [timed([*WATCH, CLIP]) for _ in range(3)]
    ours = statistics.median(seconds for seconds, _ in runs)
    print("events:", *(json.loads(line)["text"] or "(unreadable)" for line in runs[0][1]))
    print(f"whole process: {ours:.2f} s, {CLIP_SECONDS / ours:.1f}x real time")
    if args.peer_python:
        peer, _ = timed([args.peer_python, Path(__file__).with_name("peer_video.py"), SHARED / "peer", CLIP])
        print(f"fast-alpr on every frame: {peer:.1f} s, so {peer / ours:.1f}x its speed")


def cpu_seconds_beyond_decoding(clip):
    """The time spent in watching, less that spent in the decoder during the same run."""
    decoding, decode = 0.0, Recording._decode

    def timed_decode(*arguments):
        nonlocal decoding
        frames = decode(*arguments)
        while True:
            began = time.thread_time()
            frame = next(frames, None)
            decoding += time.thread_time() - began
            if frame is None:
                return
            yield frame

    watcher = Watcher([Camera(clip, reading={"threads": 1})])
    Recording._decode, began = timed_decode, time.process_time()
    try:
        list(watcher)
    finally:
        Recording._decode = decode
    return time.process_time() - began - decoding, watcher.feeds[0].searched


def measure_still(folder, _args):
    """The clip's first frame, with its waiting car, under fresh sensor noise for two minutes. Costs are per second."""
    with Recording(parse_address(str(CLIP))) as recording:
        first = next(iter(recording)).rgb()
    noises = np.random.default_rng(0).normal(0, 3, (7, *first.shape[:2], 1))
    noisy = [(first + noise).clip(0, 255).astype(np.uint8) for noise in noises]
    clip = write_clip(folder / "still.mp4", lambda seconds: noisy[round(seconds * 18) % 7], at_rate(7, 18))
    clip = looped(clip, folder / "long-still.mp4", STILL_SECONDS * 18, 18)
    (busy, busy_searches), (still, still_searches) = map(cpu_seconds_beyond_decoding, (CLIP, clip))
    busy, still = busy / CLIP_SECONDS, still / STILL_SECONDS
    print(f"CPU beyond decoding, per second: busy {busy * 1000:.1f} ms ({busy_searches} searches in all)", end=", ")
    print(f"still {still * 1000:.1f} ms ({still_searches}): {still / busy:.1%}")


def measure_live(folder, _args):
    """Delays count from when the frame that settles the plate in the file was sent to the RTSP server."""
    if not RtspServer.program:
        print("live: skipped, as mediamtx is not on the PATH")
        return
    settled_at = {event.text: event.last_seconds for event in watch(CLIP)}
    server = RtspServer(folder)
    server.start()
    try:
        began = {f"lane{number}": server.publish(CLIP, f"lane{number}", loops=1, delay=3) for number in range(STREAMS)}
        with subprocess.Popen([*WATCH, *map(server.url, began)], stdout=subprocess.PIPE, text=True) as process:
            threading.Timer(3 + CLIP_SECONDS, process.terminate).start()
            arrivals = [(time.monotonic(), json.loads(line)) for line in process.stdout]
    finally:
        server.stop()
    for name, start in began.items():
        own = [(event["text"], when - start) for when, event in arrivals if event["source"].endswith(name)]
        print(f"{name}:", ", ".join(f"{text} {when - settled_at.get(text, np.nan):+.2f} s" for text, when in own))


def looped(clip, path, frames, rate):
    with av.open(str(clip)) as source, av.open(str(path), "w") as output:
        video = source.streams.video[0]
        stream = output.add_stream_from_template(video)
        originals = [(bytes(packet), packet.is_keyframe) for packet in source.demux(video) if packet.size]
        for number in range(frames):
            data, is_keyframe = originals[number % len(originals)]
            packet = av.Packet(data)
            packet.stream, packet.time_base, packet.is_keyframe = stream, video.time_base, is_keyframe
            packet.pts = packet.dts = round(number / rate / video.time_base)
            output.mux(packet)
    return path


def measure_memory(folder, _args):
    """Drawn footage of 640 x 360 at 30 frames a second, in which a car passes every 12 seconds."""
    cars = [(f"KT{n}8{n}AB", {12 * n: -100, 12 * n + 1.2: 740}) for n in range(4)]
    clip = looped(
        write_clip(folder / "loop.mp4", driving(*cars), at_rate(48, 30)), folder / "long.mp4", LONG_FRAMES, 30
    )
    megabytes = []
    with subprocess.Popen([*WATCH, clip], stdout=subprocess.PIPE, text=True) as process:
        for _ in process.stdout:
            megabytes.append(int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * 4096 / 1e6)
    shown = ", ".join(f"{megabytes[int(share * len(megabytes))]:.0f} MB at {share:.0%}" for share in (0.1, 0.5, 0.95))
    print(f"{LONG_FRAMES:,} frames, {len(megabytes)} events of {LONG_FRAMES // (12 * 30) + 1} cars: {shown}")


PARTS = {"file": measure_file, "still": measure_still, "live": measure_live, "memory": measure_memory}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--peer-python", help="a Python that has fast-alpr")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for part in args.parts or PARTS:
            PARTS[part](Path(folder), args)
