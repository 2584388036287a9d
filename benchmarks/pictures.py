"""usage: pictures.py mosaics|sizes SCENES OUT. Makes pictures of other sizes from the unpacked dev-scenes."""

import json
import random
import sys
from itertools import product
from pathlib import Path

import cv2
import numpy as np

COLUMNS, ROWS, TILE_WIDTH, TILE_HEIGHT = 6, 4, 640, 540
PLATE_WIDTHS = {"plates-60px": (60, 60), "plates-60-120px": (60, 120)}
SIZES = {"thumbnail": (320, 240), "720p": (1280, 720), "1080p": (1920, 1080), "4k": (3840, 2160), "12mp": (4032, 3024)}


def mosaics(scenes, labels, out):
    """4K frames of 24 tiles. Each tile shows a scene's plate at a random place, scaled to a chosen width."""
    rng, lines = random.Random(0), []
    for source, widths in PLATE_WIDTHS.items():
        waiting = rng.sample(labels, len(labels))
        while len(waiting) >= COLUMNS * ROWS:
            frame, plates = np.full((ROWS * TILE_HEIGHT, COLUMNS * TILE_WIDTH, 3), 114, np.uint8), []
            for x, y in product(range(0, frame.shape[1], TILE_WIDTH), range(0, frame.shape[0], TILE_HEIGHT)):
                label = waiting.pop()
                tile, box = tile_of(scenes, label, rng.uniform(*widths), rng)
                frame[y : y + tile.shape[0], x : x + tile.shape[1]] = tile
                plates.append({"box": np.add(box, [x, y, x, y]).tolist(), "text": label["plates"][0]["text"]})
            name = f"{source}/{len(lines)}.jpg"
            save(out / name, frame)
            lines.append(json.dumps({"image": name, "source": source, "plates": plates}))
    (out / "labels.jsonl").write_text("\n".join(lines))


def tile_of(scenes, label, plate_width, rng):
    box = np.array(label["plates"][0]["box"], float)
    scale = plate_width / (box[2] - box[0])
    scene = cv2.resize(cv2.imread(scenes / label["image"]), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    box *= scale
    x = max(0, round(box[0] - rng.uniform(0.2, 0.6) * TILE_WIDTH))
    y = max(0, round(box[1] - rng.uniform(0.2, 0.6) * TILE_HEIGHT))
    return scene[y : y + TILE_HEIGHT, x : x + TILE_WIDTH], box - [x, y, x, y]


def sizes(scenes, labels, out):
    for (name, size), (number, label) in product(SIZES.items(), enumerate(labels[::10])):
        resized = cv2.resize(cv2.imread(scenes / label["image"]), size)
        save(out / name / f"{number}.jpg", resized)
        if name == "720p":
            save(out / "720p-png" / f"{number}.png", resized)
            save(out / "720p-webp" / f"{number}.webp", resized)


def save(path, bgr):
    path.parent.mkdir(parents=True, exist_ok=True)
    options = {".jpg": [cv2.IMWRITE_JPEG_QUALITY, 90], ".webp": [cv2.IMWRITE_WEBP_QUALITY, 90]}
    cv2.imwrite(path, bgr, options.get(path.suffix, []))


if __name__ == "__main__":
    kind, scenes, out = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
    labels = [json.loads(line) for line in (scenes / "labels.jsonl").read_bytes().splitlines()]
    with_text = [label for label in labels if label["plates"] and "text" in label["plates"][0]]
    {"mosaics": mosaics, "sizes": sizes}[kind](scenes, with_text, out)
