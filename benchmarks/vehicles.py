"""What searching vehicles first gains and costs, for the shipped detector and any others.

    python benchmarks/vehicles.py ../shared/data/dev-scenes.zip --detector runs/yolo

Times are CPU time on one thread, from the file to the plates. The vehicles of each photo are found once, for all
detectors, and that time is added to each.
"""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path

import cv2

from platewise import Pipeline
from platewise.datasets.loading import load_dataset
from platewise.datasets.sample import Sample
from platewise.evaluation.matching import match
from platewise.evaluation.running import Outcome
from platewise.imaging.picture import Picture
from platewise.reading.vehicle_finder import CocoVehicles
from platewise.results import Vehicle
from platewise.results.plate import SURE_CONFIDENCE

COLUMNS = ("IoU 0.5", "IoU 0.3", "unlabelled", "texts", "sure", "in vehicle", "ms a photo")


class Replay:
    """Gives the vehicles of one photo after another."""

    def __init__(self, found: Sequence[list[Vehicle]]) -> None:
        self._found = iter(found)

    def find_vehicles(self, picture: Picture) -> list[Vehicle]:
        return next(self._found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--source", default="in-highway")
    parser.add_argument("--vehicles", default="facebook/detr-resnet-50")
    parser.add_argument("--detector", action="append", default=[])
    args = parser.parse_args()
    cv2.setNumThreads(1)

    samples = [sample for sample in load_dataset(args.data).samples if sample.source == args.source]
    finder, found, seconds = CocoVehicles(args.vehicles, 1), [], 0.0
    for sample in samples:
        picture = Picture(sample.load_rgb())
        began = time.process_time()
        found.append(finder.find_vehicles(picture))
        seconds += time.process_time() - began
    plates, vehicles = sum(len(sample.plates) for sample in samples), sum(map(len, found))
    print(f"{len(samples)} photos, {plates} plates; {vehicles} vehicles in {seconds / len(samples):.2f} s a photo")
    print(f"{'':30}", *(f"{column:>11}" for column in COLUMNS))
    for detector in [None, *args.detector]:
        plain = Pipeline(detector, threads=1)
        plain.read(samples[0].read_bytes())  # opens the models
        first = Pipeline(plain.detector, plain.reader, vehicles=Replay(found), threads=1)
        for name, pipeline, spent in ((detector or "shipped", plain, 0.0), ("  with vehicles", first, seconds)):
            print(f"{name:30}", *(f"{figure:11}" for figure in measure(pipeline, samples, spent)))


def measure(pipeline: Pipeline, samples: Sequence[Sample], seconds: float) -> list[int]:
    began = time.process_time()
    outcomes = [Outcome(sample, pipeline.read(sample.read_bytes())) for sample in samples]
    seconds += time.process_time() - began
    matches, plates = match(outcomes), [plate for outcome in outcomes for plate in outcome.plates]
    return [
        sum(hit.iou is not None for one in matches for hit in one.hits),
        sum(pair.plate is not None for one in matches for pair in one.pairs),
        sum(len(one.spare) for one in matches),
        sum(bool(plate.text) for plate in plates),
        sum(plate.confidence >= SURE_CONFIDENCE for plate in plates),
        sum(plate.vehicle is not None for plate in plates),
        round(seconds / len(samples) * 1000),
    ]


if __name__ == "__main__":
    main()
