"""Small data sets for labelling and review."""

import json
import shutil

from tests.sample import BOX, CAR


def records(folder):
    return {record["image"]: record for record in map(json.loads, (folder / "labels.jsonl").read_bytes().splitlines())}


def labelled(folder, *readings):
    """A photo for each (text, confidence), as `platewise label` would leave it."""
    folder.mkdir()
    lines = []
    for number, (text, confidence) in enumerate(readings):
        shutil.copy(CAR, folder / f"{number}.jpg")
        plate = {"box": BOX, "text": text, "text_by": "model", "box_by": "model", "text_confidence": confidence}
        lines.append(json.dumps({"image": f"{number}.jpg", "note": "mine", "plates": [plate]}) + "\n")
    (folder / "labels.jsonl").write_text("".join(lines))
    return folder
