"""Time each command as a whole, at a usual size and at ten times that, to show how its time and memory grow.

usage: python benchmarks/commands.py [read] [batch] [redact] [eval] [label] [synth] [train] [watch]

Needs ../shared and the dev extra. The photos are training scenes, to which no speed setting was tuned.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from reading import SHARED, run, unpack

PHOTOS = 80
CLIP = SHARED / "data" / "toll-gate.mp4"
COMMANDS = {
    "read": lambda photos, out, times: ["read", photos, "--json"],
    "batch": lambda photos, out, times: ["batch", photos, out],
    "redact": lambda photos, out, times: ["redact", photos, "--out", out],
    "eval": lambda photos, out, times: ["eval", photos, "--only", "detector"],
    "label": lambda photos, out, times: ["label", photos, "--format", "unlabelled", "--no-sam", "--out", out],
    "synth": lambda photos, out, times: ["synth", "--out", out, "--count", 200 * times],
    "train": lambda photos, out, times: ["train", "detector", photos, "--out", out, "--steps", 5 * times, "--quiet"],
    "watch": lambda photos, out, times: ["watch", looped(out.with_suffix(".mp4"), times)],
}


def labelled_photos(work, count):
    """A folder of links to an even choice of the training scenes, with their labels."""
    folder, scenes = work / f"photos-{count}", work / "train-scenes-0"
    if not folder.exists():
        unpack(work, scenes.name)
        lines = (scenes / "labels.jsonl").read_text(encoding="utf-8").splitlines()
        chosen = lines[:: len(lines) // count][:count]
        for name in (json.loads(line)["image"] for line in chosen):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).hardlink_to(scenes / name)
        (folder / "labels.jsonl").write_text("\n".join(chosen), encoding="utf-8")
    return folder


def looped(path, times):
    """In another process, since a child's peak memory starts at its parent's."""
    script = "import sys, video; video.looped(sys.argv[1], sys.argv[2], 339 * int(sys.argv[3]), 18)"
    subprocess.run([sys.executable, "-c", script, CLIP, path, str(times)], cwd=Path(__file__).parent, check=True)
    return path


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        for name in sys.argv[1:] or COMMANDS:
            for times in (1, 10):
                words = COMMANDS[name](labelled_photos(work, PHOTOS * times), work / f"{name}-{times}", times)
                took = run([sys.executable, "-m", "platewise", *map(str, words)], work / "output")
                figures = f"{took.seconds:.2f} s, {took.cpu_seconds:.1f} CPU s, peak {took.peak_mb:.0f} MB"
                print(f"{name} x{times}: {figures}", flush=True)
