"""Floors a little under the measured figures, so that a change that costs accuracy fails."""

import json

from platewise.text.spelling import fold


def test_scenes(pipeline, dev_scenes):
    labels = [json.loads(line) for line in (dev_scenes / "labels.jsonl").read_bytes().splitlines()]
    results = list(zip(labels, pipeline.read_many(dev_scenes / label["image"] for label in labels), strict=True))
    read = [
        fold(plate["text"]) in {fold(found.text) for found in plates}
        for label, plates in results
        for plate in label["plates"]
        if "text" in plate
    ]
    assert sum(read) >= 423
    assert not [found for label, plates in results for found in plates if not label["plates"] and found.text]
    assert max(found.confidence for label, plates in results for found in plates if label["source"] == "tn") < 0.9
    assert any(len(found.rows) == 2 for label, plates in results for found in plates if label["source"] == "bd-suvo")
