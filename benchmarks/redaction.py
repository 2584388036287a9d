"""Measure `platewise redact`: what it covers and changes in dev-scenes, and what fast-alpr reads in the clip after it.

usage: python benchmarks/redaction.py [--peer-python PYTHON] [photos] [video]

Needs ../shared.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from zipfile import ZipFile

import cv2
import numpy as np

from platewise.imaging.decoding import load_rgb
from platewise.redaction.covering import GREY

SHARED = Path(__file__).resolve().parents[2] / "shared"
CHANGED = 16  # levels in any channel; saving a JPEG again moves pixels by less
COVERED_SHARE = 0.9  # of a labelled box, since labels are loose
SURE = 0.5


def redact(source, out):
    began = time.perf_counter()
    subprocess.run([sys.executable, "-m", "platewise", "redact", source, "--out", out], check=True, capture_output=True)
    return time.perf_counter() - began


def differs(a, b):
    return cv2.inRange(cv2.absdiff(a, b), (0,) * 3, (CHANGED,) * 3) == 0


def measure_photos(folder, _args):
    with ZipFile(SHARED / "data" / "dev-scenes.zip") as archive:
        archive.extractall(folder / "scenes")
    labels = [json.loads(line) for line in (folder / "scenes" / "labels.jsonl").read_text("utf-8").splitlines()]
    seconds = redact(folder / "scenes", folder / "out")
    covered, changed, others = [], [], []
    for label in labels:
        before, after = (load_rgb(folder / side / label["image"]) for side in ("scenes", "out"))
        is_other = np.ones(before.shape[:2], bool)
        for plate in label["plates"]:
            left, top, right, bottom = np.maximum(np.rint(plate["box"]), 0).astype(int)
            is_other[top:bottom, left:right] = False
            place = after[top:bottom, left:right]
            covered.append(1 - differs(place, np.full_like(place, GREY)).mean() >= COVERED_SHARE)
        changed.append(np.count_nonzero(differs(before, after) & is_other))
        others.append(np.count_nonzero(is_other))
    print(f"{len(labels)} photos in {seconds:.1f} s")
    print(f"plates covered: {sum(covered)} of {len(covered)}, {np.mean(covered):.1%}")
    overall, per_photo = sum(changed) / sum(others), np.divide(changed, others).mean()
    print(f"other pixels changed: {overall:.2%} of all, {per_photo:.2%} of a photo on average")


def measure_video(folder, args):
    clip = SHARED / "data" / "toll-gate.mp4"
    print(f"toll-gate.mp4 in {redact(clip, folder / 'out.mp4'):.1f} s")
    for name, path in {"before": clip, "after": folder / "out.mp4"}.items() if args.peer_python else ():
        command = [args.peer_python, Path(__file__).with_name("peer_video.py"), SHARED / "peer", path]
        lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
        readings = [reading for line in lines for reading in json.loads(line) if reading[0]]
        sure = Counter(text for text, confidence in readings if confidence >= SURE)
        print(f"fast-alpr {name}: {len(readings)} readings, {sure.total()} of confidence {SURE} or more:", end=" ")
        print(dict(sure.most_common(6)), "; commonest of all:", Counter(text for text, _ in readings).most_common(6))


PARTS = {"photos": measure_photos, "video": measure_video}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--peer-python", help="a Python that has fast-alpr")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for part in args.parts or PARTS:
            PARTS[part](Path(folder), args)
