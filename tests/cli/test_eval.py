import json

import pytest
from PIL import Image

from platewise.cli import main
from tests.datasets.examples import PHOTO, lines, write
from tests.sample import BOX, CAR


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    records = [
        {"image": "right.jpg", "split": "test", "source": "a", "plates": [{"box": BOX, "text": "PW482KT"}]},
        {"image": "crop.png", "split": "test", "source": "b", "plates": [{"text": "PW 482 KT"}]},
        {"image": "wrong.jpg", "split": "test", "source": "a", "plates": [{"box": BOX, "text": "PW432KT"}]},
        {"image": "empty.jpg", "split": "test", "source": "a", "plates": []},
        {"image": "damaged.jpg", "split": "train", "source": "a", "plates": [{"box": BOX, "text": "AB1"}]},
    ]
    cars = {"photos/right.jpg": CAR.read_bytes(), "photos/wrong.jpg": CAR.read_bytes()}
    write(
        tmp_path, cars | {"photos/empty.jpg": PHOTO, "photos/damaged.jpg": "x", "photos/labels.jsonl": lines(*records)}
    )
    Image.open(CAR).crop(BOX).save("photos/crop.png")

    def run(*words, status=0):
        assert main(["eval", "photos", *words]) == status
        captured = capsys.readouterr()
        return json.loads(captured.out) if "--json" in words else captured

    return run


def test_photos_and_crops_of_the_test_split(run, tmp_path):
    report = run("--json", "--html", "out/report.html")
    assert report["settings"]["pictures"] == "3 whole photos and 1 crops"
    assert {name: part["counts"]["read"] for name, part in report["parts"].items()} == {"a": 1, "b": 1}
    assert report["all"]["metrics"]["recall"]["value"] == 1
    [mistake] = report["mistakes"]
    assert (mistake["image"], mistake["label"], mistake["text"]) == ("photos/wrong.jpg", "PW432KT", "PW482KT")
    assert "PW432KT" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_one_stage_alone(run):
    detector = run("--json", "--only", "detector", "--source", "a")["all"]["metrics"]
    assert detector["ap"]["value"] == 1 and "accuracy" not in detector
    reader = run("--json", "--only", "reader", "--threshold", "1")
    assert reader["all"]["counts"]["read"] == 2 and "ap" not in reader["all"]["metrics"]
    assert reader["settings"].keys() & {"detector", "reader"} == {"reader"}


def test_pipeline_options_apply(run):
    assert run("--json", "--pattern", "[0-9]{12}")["all"]["counts"]["read"] == 0


def test_a_damaged_picture_is_named_and_counts_as_missed(run):
    out, err = run("--split", "all", status=1)
    assert "counted as missed: photos/damaged.jpg: not a JPEG" in err
    assert "all 50.0 (" in " ".join(out.split())


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        (["--iou", "50"], "at most 1"),
        (["--split", "val"], "there are test, train"),
        (["--subset", "AC"], "no subsets"),
        (["--results", "r.jsonl", "--region", "eu"], "runs no model"),
        (["--html", "photos/labels.jsonl"], "must end in .html"),
    ],
)
def test_senseless_options(run, words, problem):
    assert problem in run(*words, status=2).err
