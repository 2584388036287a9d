"""Measure `platewise batch`: its speed beside `read`, its memory at ten times the count, and resuming a large run.

usage: python benchmarks/batch.py [speed] [memory] [resume]

Needs ../shared, and Linux for the memory figures.
"""

import argparse
import subprocess
import sys
import tempfile
from itertools import cycle, islice, product
from pathlib import Path
from statistics import median_low

from reading import READ, TURNS, link, run, unpack

BATCH = [sys.executable, "-m", "platewise", "batch"]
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
    """On each set, and on ten copies of it."""
    for (name, options), copies in product({"dev-scenes": [], "dev-crops": ["--crops"]}.items(), (1, 10)):
        images, folder = unpack(work, name) * copies, work / f"{name}-{copies}"
        link(images, folder)
        turns = [
            (run([*READ, *options, folder], work / "output"), run([*BATCH, *options, folder, out], work / "output"))
            for out in (work / f"{folder.name}-out-{turn}" for turn in range(TURNS))
        ]
        read, batch = map(median_low, zip(*turns, strict=True))
        count = len(images)
        rates = f"read {count / read.seconds:.0f} a second, batch {count / batch.seconds:.0f}"
        print(f"{count:,} of {name}: {rates}, {read.seconds / batch.seconds:.0%}")
        if copies == 1:  # repeated rows would compress too well
            megabytes = sum(part.stat().st_size for part in (work / f"{folder.name}-out-0").glob("*.parquet")) / count
            core_hours = batch.cpu_seconds / count * 1e6 / 3600
            print(f"extrapolated to a million: {core_hours:.1f} core-hours, {megabytes:.0f} MB of Parquet")


def memory(work):
    """On crops, which fill rows fastest."""
    crops = unpack(work, "dev-crops")
    for count in (300, 3_000):
        link(islice(cycle(crops), count), links := work / f"links-{count}")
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
