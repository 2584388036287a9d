import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from platewise.datasets.sample import PlateLabel
from platewise.evaluation.mistakes import confusions
from platewise.evaluation.report import Report
from platewise.evaluation.running import Outcome
from tests.datasets.examples import sample
from tests.evaluation.results import reads, result


def values(outcomes, **options):
    return {name: estimate.value for name, estimate in Report.of(outcomes, **options).overall.metrics.items()}


def crowded_scenes(rng):
    """Overlapping labels, and results that are loose, doubled, missing or false, with many equal scores."""
    for index in range(60):
        corners = rng.uniform(0, 60, (rng.integers(0, 5), 2))
        boxes = np.hstack([corners, corners + rng.uniform(30, 60, corners.shape)])
        found = [box + rng.normal(0, 3, 4) for box in boxes for _ in range(rng.choice([0, 1, 1, 1, 2]))]
        found += [np.array([0, 0, 50, 20]) + rng.uniform(0, 200) for _ in range(120 if index == 7 else rng.integers(2))]
        labels = tuple(PlateLabel(tuple(box)) for box in boxes.tolist())
        yield Outcome(sample(index, plates=labels), [result(box=box, score=round(rng.random(), 1)) for box in found])


def pycocotools_ap(outcomes, iou):
    def entry(index, box):
        width, height = box[2] - box[0], box[3] - box[1]
        return {"image_id": index, "category_id": 1, "bbox": [*box[:2], width, height], "area": 1, "iscrowd": 0}

    labels = [entry(index, plate.box) for index, one in enumerate(outcomes) for plate in one.sample.plates]
    found = [entry(index, p.box) | {"score": p.score} for index, one in enumerate(outcomes) for p in one.plates]
    truth = COCO()
    truth.dataset = {
        "info": {},
        "images": [{"id": index} for index in range(len(outcomes))],
        "annotations": [label | {"id": number} for number, label in enumerate(labels, 1)],
        "categories": [{"id": 1}],
    }
    truth.createIndex()
    judge = COCOeval(truth, truth.loadRes(found), "bbox")
    judge.params.iouThrs = np.array([iou])
    judge.evaluate()
    judge.accumulate()
    return judge.eval["precision"][0, :, 0, 0, -1].mean()


@pytest.mark.parametrize("iou", [0.3, 0.5, 0.7, 0.85])
@pytest.mark.parametrize("seed", range(3))
def test_ap_is_that_of_pycocotools(seed, iou):
    outcomes = list(crowded_scenes(np.random.default_rng(seed)))
    expected = pycocotools_ap(outcomes, iou)
    assert 0 < expected < 1
    assert values(outcomes, iou=iou)["ap"] == pytest.approx(expected, abs=1e-9)


def test_detection_figures():
    outcomes = [
        Outcome(sample(0, "", ""), [result(), result(score=0.5), result(box=(100, 0, 160, 20))]),
        Outcome(sample(1, ""), [result(box=(0, 0, 32, 20), score=0.4)]),
        Outcome(sample(2), [result(score=0.3)]),
    ]
    expected = {"precision": 2 / 5, "recall": 2 / 3, "f1": 1 / 2, "mean_iou": 0.875, "ap": 67 / 101}
    assert values(outcomes) == pytest.approx(expected)
    assert [mistake.kind for mistake in Report.of(outcomes).mistakes] == ["false", "false", "loose"]
    assert values(outcomes, iou=0.4)["recall"] == 1


def test_reading_figures():
    outcomes = [
        *reads(
            ("AB12", result("AB12", 1.0)),
            ("CO34", result("C034", 0.9)),
            ("EF56", result("EF5", 0.95)),
            ("GH78", result("")),
            ("JK90", None),
            ("", result("UNKNOWN")),
        ),
        Outcome(sample("wall"), [result("SALE", 0.5)]),
    ]
    expected = {
        "accuracy": 2 / 5,
        "strict_accuracy": 1 / 5,
        "cer": 9 / 20,
        "text_precision": 2 / 4,
        "text_recall": 2 / 5,
        "text_f1": 4 / 9,
        "char_precision": 11 / 15,
        "char_recall": 11 / 20,
        "sure_share": 3 / 5,
        "sure_error": 1 / 3,
        "ece": 0.95 - 2 / 3,
    }
    found = values(outcomes)
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert [mistake.kind for mistake in Report.of(outcomes).mistakes] == [
        "misread",
        "unread",
        "missed",
        "false",
        "look-alike",
    ]


def test_the_vote_goes_by_majority_and_then_by_confidence():
    outvoted = reads(("AB1", result("AB1", 0.5)), ("AB1", result("ABI", 0.5)), ("AB1", result("A81", 1)), track="a")
    tied = reads(("CD2", result("C02", 0.6)), ("CD2", result("CD2", 0.7)), ("CD2", None), ("CD2", None), track="b")
    unseen = reads(("EF3", None), track="c")
    assert values(outvoted + tied + unseen)["vote_accuracy"] == pytest.approx(2 / 3)
    assert "vote_accuracy" not in values(reads(("AB1", result("AB1"))))


def test_crops_and_texts_without_boxes_have_no_detection_figures():
    elsewhere = (500, 500, 600, 520)
    photo = sample(1, labelled=False, unplaced_texts=("CD34",))
    outcomes = [
        Outcome(sample(0, "AB12"), [result("AB12", box=elsewhere)], crop=True),
        Outcome(photo, [result("OTHER"), result("CD34", box=elsewhere)]),
    ]
    assert values(outcomes)["accuracy"] == 1
    assert "recall" not in values(outcomes)


def test_parts_are_sources_or_else_subsets():
    right, wrong = ("AB1", result("AB1")), ("AB1", result("X"))
    by_subset = Report.of(reads(right, subset="AC") + reads(wrong, subset="LE"))
    assert {name: part.counts["read"] for name, part in by_subset.rows} == {"AC": 1, "LE": 0, "all": 1}
    assert list(Report.of(reads(right, source="a", subset="AC") + reads(wrong, source="b")).parts) == ["a", "b"]


def test_confusions():
    mistakes = Report.of(reads(("AB12", result("A812")), ("XB99", result("X89")), ("BB7", result("887")))).mistakes
    assert confusions(mistakes).most_common(1) == [(("B", "8"), 4)]
