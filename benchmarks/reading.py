"""Measure reading photos beside fast-alpr: accuracy, speed, cold start and memory.

usage: python benchmarks/reading.py --peer-python PYTHON [accuracy] [mosaics] [folder] [kinds] [start] [photo] [memory]

PYTHON is that of an environment with fast-alpr[onnx]==0.4.0. Needs ../shared, and Linux for the memory figures.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile

SHARED = Path(__file__).resolve().parents[2] / "shared"
HERE = Path(__file__).parent
READ = [sys.executable, "-m", "platewise", "read", "--json"]
TURNS = 5


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float
    output: Path


def run(command, output):
    """This process imports nothing large, because a child's peak memory starts at its parent's."""
    began = time.perf_counter()
    with output.open("wb") as file:
        process = subprocess.Popen(command, stdout=file)
        _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{command[:4]} failed")
    return Run(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output)


def side_by_side(work, peer, images, *options, repeats=TURNS):
    """The median run of each, taken in turns."""
    commands = {"platewise": READ, "fast-alpr": [peer, SHARED / "peer" / "run.py"]}
    runs = {name: [] for name in commands}
    for _ in range(repeats):
        for name, command in commands.items():
            runs[name].append(run([*command, *options, *images], work / f"{name}.jsonl"))
    return [sorted(each)[len(each) // 2] for each in runs.values()]


def unpack(work, name):
    if not (work / name).exists():
        with ZipFile(SHARED / "data" / f"{name}.zip") as archive:
            archive.extractall(work / name)
    return sorted((work / name).glob("*/*"))


def link(images, folder):
    folder.mkdir()
    for number, image in enumerate(images):
        (folder / f"{number}{image.suffix}").symlink_to(image)


def score(labels, runs):
    subprocess.run([sys.executable, SHARED / "tools" / "score.py", labels, *(each.output for each in runs)], check=True)


def compare(title, count, ours, theirs):
    for name, each in (("platewise", ours), ("fast-alpr", theirs)):
        cpu_ms = each.cpu_seconds / count * 1e3
        print(f"{title}, {name}: {each.seconds:.2f} s, {cpu_ms:.1f} CPU ms a picture, peak {each.peak_mb:.0f} MB")
    print(f"{title}: {theirs.seconds / ours.seconds:.2f}x the speed, {ours.seconds / theirs.seconds:.2f}x the time")


def make_pictures(work, kind):
    unpack(work, "dev-scenes")
    if not (work / kind).exists():
        subprocess.run([sys.executable, HERE / "pictures.py", kind, work / "dev-scenes", work / kind], check=True)
    return sorted((work / kind).glob("*/*"))


def accuracy(work, peer):
    for name, options in (("dev-scenes", []), ("dev-crops", ["--crops"])):
        images = unpack(work, name)
        runs = side_by_side(work, peer, images, *options)
        score(work / name / "labels.jsonl", runs)
        compare(name, len(images), *runs)


def mosaics(work, peer):
    """Plates of 60 to 120 px in 4K frames."""
    images = make_pictures(work, "mosaics")
    runs = side_by_side(work, peer, images)
    score(work / "mosaics" / "labels.jsonl", runs)
    compare("mosaics", len(images), *runs)


def folder(work, peer):
    images = unpack(work, "dev-scenes")
    compare("folder", len(images), *side_by_side(work, peer, images))


def pictures_by_kind(work):
    by_kind = {"train-scenes": unpack(work, "train-scenes-0")[::30]}
    for path in make_pictures(work, "sizes"):
        by_kind.setdefault(path.parent.name, []).append(path)
    return by_kind


def kinds(work, peer):
    """A folder of each size and format, through the command."""
    for kind, images in pictures_by_kind(work).items():
        compare(kind, len(images), *side_by_side(work, peer, images))


def start(work, peer):
    compare("first result", 1, *side_by_side(work, peer, [HERE.parent / "examples" / "car.jpg"], repeats=11))


def photo(work, peer):
    """One photo at a time through the library, from file to result."""
    for kind, images in ({"dev-scenes": unpack(work, "dev-scenes")} | pictures_by_kind(work)).items():
        commands = [sys.executable, HERE / "one_by_one.py"], [peer, SHARED / "peer" / "run.py"]
        turns = [[median_ms(work, [*command, *images]) for command in commands] for _ in range(TURNS)]
        ours, theirs = map(statistics.median, zip(*turns, strict=True))
        print(f"{kind}: platewise {ours:.1f} ms, fast-alpr {theirs:.1f} ms, {theirs / ours:.2f}x")


def median_ms(work, command):
    lines = run(command, work / "times.jsonl").output.read_bytes().splitlines()
    return statistics.median(json.loads(line)["ms"] for line in lines)


def memory(work, _peer):
    images = unpack(work, "dev-scenes")
    for count in (1_000, 10_000):
        link(random.Random(0).choices(images, k=count), links := work / f"links-{count}")
        result = run([*READ, links], work / "many.jsonl")
        print(f"{count} files: {result.seconds:.1f} s, peak {result.peak_mb:.0f} MB")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, mosaics, folder, kinds, start, photo, memory)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--peer-python", required=True)
    args = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as scratch:
        for name in args.parts:
            parts[name](Path(scratch), args.peer_python)
