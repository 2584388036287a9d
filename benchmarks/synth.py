"""Times the plate generator, the national formats and captions.

python benchmarks/synth.py [--count 10000] [--glyphs FILE]
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from platewise.datasets.synth import PlateGenerator, backdrop, frame, paste, photograph, pose
from platewise.text.formats import Formats
from platewise.text.glyphs import render_text

CROP_SIZE, MARGINS = (128, 48), (0.06, 0.12, 0.06, 0.12)
PLATES = 2000
COLD_FORMATS = """
import time
from platewise.text.formats import Formats
start = time.perf_counter()
Formats().likelihood("AB123CD")
print(time.perf_counter() - start)
"""


def timed(name, work, items):
    start = time.process_time()
    results = [work(item) for item in items]
    print(f"{name:50}{(time.process_time() - start) / len(results) * 1e3:8.3f} ms")
    return results


def library(atlas):
    cv2.setNumThreads(0)
    rng, generator = np.random.default_rng(0), PlateGenerator(atlas=atlas)

    def place(plate):
        corners = frame(pose(plate.aspect, rng, 0.6), CROP_SIZE, MARGINS)
        return paste(plate, corners, backdrop((), CROP_SIZE, rng), rng)

    timed("draw a plate, while the stroke fonts are made", generator.draw, [rng] * PLATES)
    plates = timed("draw a plate", generator.draw, [rng] * PLATES)
    crops = timed("pose it and paste it in a 128 x 48 crop", place, plates)
    timed("damage the crop", lambda crop: photograph(crop, rng), crops)

    formats, texts = Formats(), [plate.text for plate in plates]
    for length in {len(text) for text in texts}:
        formats.likelihood("0" * length)
    timed("likelihood of a new text, whole world", formats.likelihood, texts)
    timed("match of a new text, whole world", formats.match, texts)
    render_text("", 24)
    timed("render a new caption", lambda text: render_text(f"{text} 0.98", 24), texts)
    runs = [float(subprocess.check_output([sys.executable, "-c", COLD_FORMATS])) for _ in range(7)]
    print(f"{'load the world and look up a first text':50}{statistics.median(runs) * 1e3:8.3f} ms")


def command(count, atlas):
    with tempfile.TemporaryDirectory() as folder:
        options = ["--out", folder, "--count", str(count), *(["--glyphs", str(atlas)] if atlas else [])]
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", "platewise", "synth", *options], check=True, stdout=subprocess.DEVNULL)
        seconds = time.perf_counter() - start
    peak_mb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(
        f"platewise synth -n {count}: {seconds:.1f} s, {count / seconds:.0f} a second, largest process {peak_mb:.0f} MB"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--glyphs", type=Path)
    args = parser.parse_args()
    # A child's peak memory starts from its parent's, so the command goes first.
    for count in (args.count // 10, args.count):
        command(count, args.glyphs)
    library(args.glyphs)
