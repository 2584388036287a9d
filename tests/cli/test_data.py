import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from platewise.cli import main
from platewise.datasets.loading import load_dataset
from tests.datasets.examples import BOX, CROP, EXAMPLES, PHOTO, YOLO_LINE, lines, picture, write


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_check_reports_counts_alphabet_and_faults(tmp_path, capsys):
    records = [
        {"image": "a.jpg", "split": "train", "plates": [{"box": BOX, "text": "ЖA1"}, {"box": BOX}]},
        {"image": "copy.jpg", "split": "train", "plates": [{"box": BOX, "text": "B2"}]},
        {"image": "small.jpg", "split": "test", "plates": [{"box": BOX, "text": "B2"}]},
        {"image": "cut.jpg", "source": "\x1b[2J", "plates": []},
        {"image": "gone.jpg", "plates": []},
    ]
    files = {"a.jpg": PHOTO, "copy.jpg": PHOTO, "small.jpg": CROP, "cut.jpg": PHOTO[:400], "spare.jpg": PHOTO}
    write(tmp_path / "set", files | {"labels.jsonl": lines(*records)})
    assert main(["data", "check", "set"]) == 1
    out = capsys.readouterr().out
    assert "\x1b" not in out
    assert "all 4 0 1 0 4 0 3 2 0" in " ".join(out.split())
    for expected in [
        "Alphabet of 5: 1:1 2:2 A:1 B:2 Ж:1",
        "training would add them: Ж",
        "left out: 1 (spare.jpg)",
        "flatters a model: 1 (B2)",
        "set/cut.jpg: ",
        "set/labels.jsonl:1: a.jpg has plates 1 and 2 in the same place",
        "set/labels.jsonl:2: copy.jpg is the same picture as a.jpg, but has another text",
        "set/labels.jsonl:3: small.jpg is 120 x 40 pixels, and plate 1 lies mostly outside it",
        "set/labels.jsonl:5: no such picture: 'gone.jpg'",
    ]:
        assert expected in out


def test_check_as_json_finds_labels_without_a_picture(tmp_path, capsys):
    write(tmp_path / "set", EXAMPLES["yolo"] | {"labels/b.txt": YOLO_LINE, "labels/classes.txt": "plate"})
    assert main(["data", "check", "set", "--json"]) == 1
    found = json.loads(capsys.readouterr().out)
    assert (found["format"], found["all"]["plates"]) == ("yolo", 1)
    assert found["faults"] == [{"file": "set/labels/b.txt", "line": 0, "problem": "no picture has this name"}]


def test_the_contact_sheet_shows_the_plates_and_overwrites_none(tmp_path):
    write(tmp_path / "set", {"a.png": picture((120, 40), "PNG", "red"), "a.txt": "ঢাকা১২"})
    assert main(["data", "check", "set", "--sheet", "new/sheet.png"]) == 0
    sheet = np.asarray(Image.open("new/sheet.png"))
    assert sheet[55, 110].tolist() == [255, 0, 0]
    assert sheet[114:136].max() > 200
    assert main(["data", "check", "set", "--sheet", str(tmp_path / "set/a.png")]) == 2


def test_convert_merges_and_splits(tmp_path, capsys):
    for name in ("one", "two"):
        write(
            tmp_path / name,
            {f"{index}.{end}": CROP if end == "jpg" else f"AB{index}" for index in range(10) for end in ("jpg", "txt")},
        )
    assert main(["data", "convert", "one", "two", "--out", "out", "--val", "0.2", "--test", "0.3"]) == 0
    samples = load_dataset("out").samples
    assert sorted(sample.split for sample in samples) == ["test"] * 6 + ["train"] * 10 + ["val"] * 4
    assert len({(sample.texts[0], sample.split) for sample in samples}) == 10
    assert main(["data", "convert", "one", "--to", "yolo", "--out", "yolo"]) == 0
    assert "val: images/val" in (tmp_path / "yolo/data.yaml").read_text()
    assert "no place for the plates' texts" in capsys.readouterr().err


def test_converting_to_yolo_keeps_a_validation_split_as_it_is(tmp_path, capsys):
    records = [{"image": f"{index}.jpg", "source": "a", "split": "train", "plates": []} for index in range(10)]
    records.append({"image": "10.jpg", "source": "b", "split": "val", "plates": []})
    write(tmp_path / "set", {record["image"]: CROP for record in records} | {"labels.jsonl": lines(*records)})
    assert main(["data", "convert", "set", "--to", "yolo", "--out", "yolo"]) == 0
    assert "(train 10, val 1)" in capsys.readouterr().out


def test_neither_command_imports_pytorch(tmp_path):
    write(tmp_path / "set", EXAMPLES["jsonl"])
    script = """
import sys
from platewise.cli import main
main(["data", "check", "set", "--sheet", "sheet.jpg"])
main(["eval", "set", "--html", "report.html"])
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
    assert (tmp_path / "report.html").exists()
