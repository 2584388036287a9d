import json
import shutil
import sys

import numpy as np
import pytest
from PIL import Image

from platewise import Pipeline
from platewise.cli import main
from platewise.datasets.loading import load_dataset
from platewise.imaging.geometry import box_to_quad, quad_to_box
from platewise.labelling.labeller import Labeller
from platewise.reading.protocols import Detection
from tests.labelling.made import labelled, records
from tests.sample import BOX, CAR, TEXT, overlap, plate

LOOSE = [370, 345, 590, 412]


@pytest.fixture
def photos(tmp_path):
    (tmp_path / "photos/gate").mkdir(parents=True)
    shutil.copy(CAR, tmp_path / "photos/gate/car.jpg")
    Image.new("RGB", (64, 48), "grey").save(tmp_path / "photos/wall.png")
    return tmp_path / "photos"


def label(*words):
    return main(["label", *map(str, words), "--no-sam", "--threads", "2"])


def test_photos_become_a_model_labelled_data_set(photos, tmp_path, capsys):
    (photos / "broken.jpg").write_bytes(b"no picture")
    assert label(photos) == 1
    printed = capsys.readouterr()
    assert "broken.jpg" in printed.err and "no plate was found: 1\n" in printed.out
    car, wall = load_dataset(tmp_path / "photos-labelled").samples
    [found] = car.plates
    assert car.read_bytes() == CAR.read_bytes() and not wall.labelled
    assert (found.text, found.text_by, found.box_by, found.quad_by) == (TEXT, "model", "model", "model")
    assert min(overlap(found.box), overlap(quad_to_box(found.quad))) > 0.8 and found.confidence > 0.9


def test_it_resumes_after_a_crash_and_keeps_what_a_person_changed(photos, tmp_path, capsys):
    out = tmp_path / "out"
    assert label(photos, "--out", out) == 0
    first, second = (out / "labels.jsonl").read_text().splitlines(keepends=True)
    (out / "labels.jsonl").write_text(first.replace(TEXT, "MINE1") + second[:20])
    shutil.copy(CAR, photos / "later.jpg")
    assert label(photos, "--out", out) == 0
    assert "1 of 3 pictures are done" in capsys.readouterr().err
    assert [sample.texts for sample in load_dataset(out).samples] == [["MINE1"], [TEXT], []]


def test_resuming_keeps_comments_and_a_last_line_with_a_slip(photos, tmp_path, capsys):
    labels = tmp_path / "out/labels.jsonl"
    assert label(photos, "--out", labels.parent) == 0
    edited = f"# checked\n{labels.read_text().strip()[:-1]},}}"
    labels.write_text(edited, "utf-8-sig")
    assert label(photos, "--out", labels.parent) == 1
    assert "labels.jsonl:3: this label is malformed" in capsys.readouterr().err
    assert labels.read_text("utf-8-sig") == edited


def test_pictures_of_one_name_are_both_kept(photos, tmp_path):
    (tmp_path / "more").mkdir()
    Image.new("RGB", (64, 48), "red").save(tmp_path / "more/wall.png")
    for _ in range(2):
        assert label(photos, tmp_path / "more", "--out", tmp_path / "out") == 0
        assert len((tmp_path / "out/labels.jsonl").read_text().splitlines()) == len(records(tmp_path / "out")) == 3


def test_folders_that_are_not_this_runs_are_refused(photos, tmp_path, capsys):
    assert label(photos, "--out", photos / "out") == label(photos / "gate", "--out", photos) == 2
    assert label(photos, "--out", tmp_path / "out") == 0
    assert label(photos, "--out", tmp_path / "out", "--region", "pl") == 2
    (tmp_path / "out/labelling.json").write_text('{"format": 2}')
    assert label(photos, "--out", tmp_path / "out") == 1
    causes = ["outside", "other files", "another region", "newer platewise"]
    assert all(cause in line for cause, line in zip(causes, capsys.readouterr().err.splitlines(), strict=True))


def test_the_output_lies_beside_the_pictures_of_a_label_file(photos, tmp_path):
    (photos / "annotations").mkdir()
    (photos / "annotations/all.jsonl").write_text('{"image": "wall.png"}')
    assert label(photos / "annotations/all.jsonl") == 0
    assert list(records(tmp_path / "photos-labelled")) == ["wall.png"]


def test_without_the_extra_it_names_both_ways_out(photos, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "platewise.sam.outliner", None)
    assert main(["label", str(photos)]) == 1
    assert "[sam]', or give --no-sam" in capsys.readouterr().err
    assert label(photos) == 0


def test_a_box_gets_corners_and_keeps_what_it_had(photos, pipeline):
    (photos / "labels.jsonl").write_text(
        json.dumps({"image": "gate/car.jpg", "plates": [{"box": LOOSE, "text": "X1"}]})
    )
    [sample] = load_dataset(photos).samples
    [upgraded] = Labeller(pipeline, lambda picture, box: box_to_quad(box + 1)).label(sample).plates
    assert (list(upgraded.box), upgraded.text, upgraded.box_by, upgraded.confidence) == (LOOSE, "X1", "", None)
    assert upgraded.quad[0] == (371, 346) and upgraded.quad_by == "model"
    [by_reader] = Labeller(pipeline, lambda picture, box: None).label(sample).plates
    assert overlap(quad_to_box(by_reader.quad)) > overlap(LOOSE)


def test_labels_can_be_set_aside(photos, tmp_path, capsys):
    (photos / "labels.jsonl").write_text('{"image": "gate/car.jpg", "plates": []}')
    assert label(photos, "--format", "unlabelled") == 0
    assert not capsys.readouterr().err and records(tmp_path / "photos-labelled")["gate/car.jpg"]["plates"]


def test_a_detectors_own_corners_need_no_outline(photos):
    class Cornered:
        def detect(self, picture, threshold):
            return [Detection(np.float32(BOX), 0.9, box_to_quad(BOX))]

    labeller = Labeller(Pipeline(Cornered(), threads=1), lambda *_: pytest.fail("outlined again"))
    assert labeller.label(load_dataset(photos).samples[0]).plates[0].quad[0] == BOX[:2]


def test_a_photos_text_gets_its_box_and_a_crop_its_text(photos, tmp_path):
    (photos / "labels.csv").write_text("image,text\ngate/car.jpg,PW482KI\n")
    assert label(photos, "--out", tmp_path / "placed") == 0
    [placed] = records(tmp_path / "placed")["gate/car.jpg"]["plates"]
    assert placed["text"] == "PW482KI" and placed["box_by"] == "model" and overlap(placed["box"]) > 0.8
    (tmp_path / "crops").mkdir()
    Image.fromarray(plate(6)).save(tmp_path / "crops/a.png")
    assert label(tmp_path / "crops", "--crops") == 0
    assert records(tmp_path / "crops-labelled")["a.png"]["plates"][0]["text"] == TEXT


def test_training_takes_no_doubtful_text(tmp_path):
    samples = load_dataset(labelled(tmp_path / "set", ("GUESS1", 0.5), (TEXT, 0.95))).samples
    assert [(len(one.plates), one.texts) for one in (sample.without_guesses() for sample in samples)] == [
        (1, []),
        (1, [TEXT]),
    ]
