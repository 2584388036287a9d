"""Measure `platewise batch`: its speed beside `read`, its memory at ten times the count, and resuming a large run.

usage: python benchmarks/batch.py [speed] [memory] [resume]

Needs ../shared, and Linux for the memory figures.
"""

import argparse
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from reading import READ, run, unpack

BATCH = [sys.executable, "-m", "platewise", "batch"]
TURNS = 2
# In a process of its own, because a child's peak memory starts at its parent's.
FILL_WITH_ROWS = """
import sys
from platewise.archive.parts import Parts
from platewise.archive.rows import photo_row

names, parts = open(sys.argv[1]).read().splitlines(), Parts(sys.argv[2], {})
for start in range(0, len(names), 3000):
    parts.add([photo_row(name) for name in names[start : start + 3000]])
"""


def speed(work):
    count, folder = len(unpack(work, "dev-scenes")), work / "dev-scenes"
    runs = {"read": [], "batch": []}
    for turn in range(TURNS):
        runs["read"].append(run([*READ, folder], work / "output"))
        runs["batch"].append(run([*BATCH, folder, work / f"out-{turn}"], work / "output"))
    read, batch = map(min, runs.values())
    for name, best in (("read", read), ("batch", batch)):
        print(f"{name}: {count / best.seconds:.1f} photos a second, {best.cpu_seconds / count * 1e3:.1f} CPU ms each")
    by_clock, by_cpu = read.seconds / batch.seconds, read.cpu_seconds / batch.cpu_seconds
    print(f"batch has {by_clock:.0%} of read's throughput, and {by_cpu:.0%} by CPU time")
    core_hours = batch.cpu_seconds / count * 1e6 / 3600
    megabytes = sum(part.stat().st_size for part in (work / "out-0").glob("*.parquet")) / count
    print(f"extrapolated to a million photos: {core_hours:.1f} core-hours, {megabytes:.0f} MB of Parquet")


def memory(work):
    """On crops, which fill rows fastest."""
    crops = unpack(work, "dev-crops")
    for count in (300, 3_000):
        links = work / f"links-{count}"
        links.mkdir()
        for number, crop in enumerate(islice(cycle(crops), count)):
            (links / f"{number}.jpg").symlink_to(crop)
        result = run([*BATCH, "--crops", links, work / f"crops-{count}"], work / "output")
        print(f"{count:,} crops: {result.cpu_seconds:.1f} CPU s, peak {result.peak_mb:.0f} MB")


def resume(work):
    """A list of names that all have a row, which leaves the cost of finding that out."""
    for count in (100_000, 1_000_000):
        names, out = work / f"names-{count}.txt", work / f"done-{count}"
        with names.open("w") as file:
            file.writelines(f"/mnt/archive/camera-{n // 5000:03}/2026-01-01-{n:09}.jpg\n" for n in range(count))
        subprocess.run([sys.executable, "-c", FILL_WITH_ROWS, names, out], check=True)
        result = run([*BATCH, names, out], work / "output")
        print(f"resuming {count:,} files: {result.cpu_seconds:.1f} CPU s, peak {result.peak_mb:.0f} MB")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, memory, resume)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as scratch:
        for name in parser.parse_args().parts:
            parts[name](Path(scratch))
