"""SamLP's few-shot and zero-shot figures, and its student's. docs/samlp.md has the commands in their order.

python benchmarks/samlp.py split ../shared/data work       copy out the photos
python benchmarks/samlp.py measure work/few-shot MODEL...  AP50 and CPU time on one thread
python benchmarks/samlp.py outlines work/few-shot          corners from boxes, beside the labelled ones
"""

import argparse
import random
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from few_shot import copy_out

from platewise import Pipeline
from platewise.cli.label import DEFAULT_SAM
from platewise.datasets.loading import load_dataset
from platewise.evaluation.report import Report, percent
from platewise.evaluation.running import Outcome
from platewise.labelling.labeller import Labeller, sam_outline
from platewise.reading.verdict import DEFAULT_THRESHOLD
from platewise.sam.detector import SamDetector

SOURCE, LABELLED, TESTED, ABROAD, UNLABELLED = "vn-quads", 60, 80, 60, 100
LEAST_SCORE = 0.01  # AP needs the weak finds too
METRICS = ("ap", "mean_iou")
OUTLINED = 60


def split(data: Path, work: Path) -> None:
    scenes = [sample for path in sorted(data.glob("train-scenes-?.zip")) for sample in load_dataset(path).samples]
    home = sorted((sample for sample in scenes if sample.source == SOURCE), key=lambda sample: sample.image)
    abroad = [sample for sample in load_dataset(data / "dev-scenes.zip").samples if sample.plates]
    random.Random(0).shuffle(home)
    copy_out(home[:LABELLED], work / "labelled")
    copy_out(home[LABELLED:][:TESTED], work / "few-shot")
    copy_out(random.Random(0).sample(abroad, ABROAD), work / "zero-shot")
    copy_out(home[LABELLED + TESTED :][:UNLABELLED], work / "unlabelled")
    (work / "unlabelled/labels.jsonl").rename(work / "withheld.jsonl")


def measure(data: Path, *models: Path) -> None:
    """A second stage that follows its first shares its embeddings, so its time is that of the decoder alone."""
    pipelines = {model.name: Pipeline(model, threshold=LEAST_SCORE, threads=1) for model in models}
    sams = [pipeline.detector for pipeline in pipelines.values() if isinstance(pipeline.detector, SamDetector)]
    for later in sams[1:]:
        if same_encoder(sams[0], later):
            later.sam.embeddings = sams[0].sam.embeddings

    outcomes, seconds = defaultdict(list), defaultdict(list)
    for sample in load_dataset(data).samples:
        picture = sample.load_picture()
        picture.at_least(1)  # decoding is not timed
        for name, pipeline in pipelines.items():
            began = time.process_time()
            pipeline.detector.detect(picture, DEFAULT_THRESHOLD)  # as it is used; weak finds cost close-ups
            seconds[name].append(time.process_time() - began)
            outcomes[name].append(Outcome(sample, pipeline.detect(picture), stage="detector"))
    for name, own in outcomes.items():
        metrics = Report.of(own).overall.metrics
        figures = ", ".join("{} {} ({})".format(metric, *percent(metrics.get(metric))) for metric in METRICS)
        print(f"{name}: {figures}, {1000 * np.median(seconds[name]):.1f} ms")


def same_encoder(*detectors: SamDetector) -> bool:
    first, second = (detector.sam.network.sam.vision_encoder.state_dict() for detector in detectors)
    return first.keys() == second.keys() and all(first[name].equal(second[name]) for name in first)


def outlines(data: Path) -> None:
    samples = [sample for sample in load_dataset(data).samples if all(plate.quad for plate in sample.plates)][:OUTLINED]
    boxed = [replace(sample, plates=tuple(replace(plate, quad=None) for plate in sample.plates)) for sample in samples]
    pipeline = Pipeline(threads=1)
    ways = {
        "box": lambda sample: sample,
        "reader": Labeller(pipeline).label,
        "SAM": Labeller(pipeline, sam_outline(DEFAULT_SAM, 1)).label,
    }
    truths = [plate for sample in samples for plate in sample.plates]
    for name, label in ways.items():
        label(boxed[0])  # loads the models
        began = time.process_time()
        plates = [plate for sample in boxed for plate in label(sample).plates]
        seconds = (time.process_time() - began) / len(plates)
        overlaps = [quad_iou(plate.polygon, truth.quad) for plate, truth in zip(plates, truths, strict=True)]
        outlined = sum(plate.quad is not None for plate in plates)
        print(f"{name}: {outlined} of {len(plates)} outlined, IoU {np.mean(overlaps):.3f}, {seconds:.2f} s a plate")


def quad_iou(first: object, second: object) -> float:
    quads = np.array([first, second], np.float32)
    common, _ = cv2.intersectConvexConvex(*quads)
    return common / (sum(map(cv2.contourArea, quads)) - common)


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (split, measure, outlines)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("paths", nargs="+", type=Path)
    args = parser.parse_args()
    tasks[args.task](*args.paths)
