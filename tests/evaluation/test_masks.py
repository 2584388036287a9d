import json
import math
from itertools import product

import numpy as np
import pytest

from platewise.cli import main
from platewise.datasets.loading import load_dataset
from platewise.evaluation.masks import compare_masks
from platewise.evaluation.report import Report
from platewise.evaluation.running import evaluate
from platewise.imaging.geometry import box_to_quad
from platewise.imaging.masks import fill_polygons
from platewise.reading.mask_detector import detections_in
from platewise.reading.pipeline import Pipeline
from tests.datasets.examples import lines, picture, write
from tests.sample import BOX, CAR


def test_a_case_worked_by_hand():
    scores = compare_masks(np.array([[1, 1, 1, 0, 0]], bool), np.float32([[0.9, 0.6, 0.2, 0.6, 0.7]]))
    soft_dice = 2 * 1.7 / (3 + 3)
    expected = {
        "dice": 4 / 7,
        "soft_dice": soft_dice,
        "iou": 2 / 5,
        "bce_dice": -math.log(0.9 * 0.6 * 0.2 * 0.4 * 0.3) / 5 + 1 - soft_dice,
        "rmse": math.sqrt((0.01 + 0.16 + 0.64 + 0.36 + 0.49) / 5),
        "cosine": 1.7 / math.sqrt(3 * (0.81 + 0.36 + 0.04 + 0.36 + 0.49)),
        "accuracy": 2 / 5,
        "auc": 2.5 / 6,  # of six pairs, 0.9 wins both and 0.6 ties one
    }
    assert {name: scores[name] for name in expected} == pytest.approx(expected, abs=1e-6)


def test_ssim_is_the_mean_of_luminance_contrast_and_structure_in_gaussian_windows():
    rng = np.random.default_rng(0)
    truth = rng.random((14, 17)) < 0.3
    mask = (0.4 * truth + 0.5 * rng.random(truth.shape)).astype(np.float32)
    bell = np.exp(-(np.arange(-5, 6) ** 2) / (2 * 1.5**2))
    weights, windows = np.outer(bell, bell).ravel(), []
    for top, left in product(range(4), range(7)):
        pair = [part[top : top + 11, left : left + 11].ravel() for part in (truth, mask)]
        x, y = np.average(pair, axis=1, weights=weights)
        (xx, xy), (_, yy) = np.cov(pair, aweights=weights, ddof=0)
        luminance = (2 * x * y + 1e-4) / (x * x + y * y + 1e-4)
        contrast = (2 * math.sqrt(xx * yy) + 9e-4) / (xx + yy + 9e-4)
        windows.append(luminance * contrast * (xy + 4.5e-4) / (math.sqrt(xx * yy) + 4.5e-4))
    assert compare_masks(truth, mask)["ssim"] == pytest.approx(np.mean(windows), abs=1e-5)


class LeftHalf:
    def segment(self, picture):
        return fill_polygons([box_to_quad([0, 0, 10, 10])], (20, 10))

    def detect(self, picture, threshold):
        return detections_in(self.segment(picture), picture.size, threshold)


@pytest.fixture
def photos(tmp_path):
    """The left half is the plate; the top half is; there is none; it cannot be read."""
    plates = {"a": [[0, 0, 40, 40]], "b": [[0, 0, 80, 20]], "c": [], "d": [[0, 0, 9, 9]]}
    records = [
        {"image": f"{name}.jpg", "crop": False, "plates": [{"box": box} for box in boxes]}
        for name, boxes in plates.items()
    ]
    files = {f"{name}.jpg": picture((80, 40)) for name in "abc"}
    return write(tmp_path, files | {"d.jpg": "damaged", "labels.jsonl": lines(*records)})


def test_a_segmenter_is_scored_unasked_by_photo_and_by_pixel(photos):
    samples, pipeline = load_dataset(photos).samples, Pipeline(LeftHalf(), threads=1)
    metrics = Report.of(list(evaluate(pipeline, samples, "detector"))).overall.metrics
    expected = {"dice": 1.5 / 3, "iou": 4 / 9, "accuracy": 2 / 3, "precision": 0.5, "recall": 0.75, "f1": 0.6}
    assert {name: metrics[f"mask_{name}"].value for name in expected} == pytest.approx(expected)
    assert all(low <= value <= high for value, low, high in metrics.values())
    assert "mask_dice" not in Report.of(list(evaluate(pipeline, samples, "detector", masks=False))).overall.metrics


def test_saved_boxes_are_filled(photos, capsys):
    found = ({"source": f"{name}.jpg", "plates": [{"box": [0, 0, 40, 40]}]} for name in "abcd")
    (photos / "found.txt").write_text(lines(*found))
    main(["eval", str(photos), "--results", str(photos / "found.txt"), "--masks", "--json"])
    assert json.loads(capsys.readouterr().out)["all"]["metrics"]["mask_dice"]["value"] == 0.5


def test_a_box_detector_is_scored_against_the_outline_when_asked(tmp_path, capsys):
    left, top, right, bottom = BOX
    half = {"image": "car.jpg", "plates": [{"outline": [[left, top], [right, top], [left, bottom]]}]}
    write(tmp_path, {"car.jpg": CAR.read_bytes(), "labels.jsonl": lines(half)})
    assert main(["eval", str(tmp_path), "--masks", "--json", "--html", str(tmp_path / "page.html")]) == 0
    metrics = json.loads(capsys.readouterr().out)["all"]["metrics"]
    assert metrics["mask_iou"]["value"] == pytest.approx(0.5, abs=0.07) and metrics["recall"]["value"] == 1
    assert "BCE-Dice" in (tmp_path / "page.html").read_text(encoding="utf-8")
