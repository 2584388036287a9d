import json
import shutil
from xml.etree import ElementTree

import pytest

torch = pytest.importorskip("torch")

from platewise import Pipeline  # noqa: E402
from platewise.cli import main  # noqa: E402
from platewise.training.detector import validation as detector_validation  # noqa: E402
from platewise.training.reader import validation as reader_validation  # noqa: E402
from tests.sample import BOX, CAR, TEXT, overlap  # noqa: E402
from tests.training.made import draw_crops  # noqa: E402


@pytest.fixture(autouse=True)
def small_checks(monkeypatch):
    monkeypatch.setattr(reader_validation, "SYNTHETIC_CROPS", 4)
    monkeypatch.setattr(reader_validation, "FEWEST_DAMAGED", 4)
    monkeypatch.setattr(detector_validation, "SYNTHETIC_VIEWS", 2)
    threads = torch.get_num_threads()
    yield
    torch.set_num_threads(threads)


def train(role, data, out, *options):
    return main(["train", role, str(data), "--out", str(out), "--threads", "1", "--device", "cpu", *options])


def test_a_reader_learns_a_new_character(tmp_path):
    texts = draw_crops(tmp_path / "crops", 8, lambda text: text.replace("K", "Ж"))
    options = "--steps 60 --batch 6 --synthetic 0 --validation 0 --freeze 11 --learning-rate 1e-3"
    assert train("reader", tmp_path / "crops", tmp_path / "model", *options.split()) == 0
    pipeline = Pipeline(reader=tmp_path / "model", threads=1)
    assert sum(pipeline.read(path, crop=True)[0].text == text for path, text in texts.items()) >= 6


def test_a_run_pauses_resumes_and_describes_itself(tmp_path, capsys):
    texts = draw_crops(tmp_path / "crops", 10)
    command = ["reader", tmp_path / "crops", tmp_path / "model", "--steps", "2", "--batch", "3", "--seed", "7"]
    assert train(*command, "--pause-after", "1e-9") == 0
    assert "paused at 50%" in capsys.readouterr().out
    assert train(*command) == 0
    said = capsys.readouterr()
    assert "resuming at step 1" in said.err and "finished" in said.out

    card = (tmp_path / "model" / "README.md").read_text(encoding="utf-8")
    assert "| seed | 7 |" in card and "| crops | 9 | 0 | 1 |" in card and "2 steps" in card
    assert str(tmp_path) not in card and not any(text in card for text in texts.values())
    assert len(ElementTree.parse(tmp_path / "model" / "curves.svg").getroot()) == 6

    weights = (tmp_path / "model" / "weights.safetensors").read_bytes()
    assert train(*command, "--seed", "8") == 2
    assert "another run, which differs in seed" in capsys.readouterr().err
    assert (tmp_path / "model" / "weights.safetensors").read_bytes() == weights


def test_photos_with_only_a_text_are_searched_and_bad_ones_named(tmp_path, capsys):
    (tmp_path / "photos").mkdir()
    for name in ("right.jpg", "other.jpg"):
        shutil.copy(CAR, tmp_path / "photos" / name)
    (tmp_path / "photos" / "labels.csv").write_text(f"image,text\nright.jpg,{TEXT}\nother.jpg,ZZ999ZZ\n")
    assert train("reader", tmp_path / "photos", tmp_path / "model", "--steps", "1", "--batch", "2") == 0
    said = capsys.readouterr().err
    assert "1 with text" in said and "other.jpg: its plate was not found" in said


@pytest.mark.parametrize("scratch", [False, True])
def test_a_detector_is_written_that_the_pipeline_loads(tmp_path, capsys, scratch):
    (tmp_path / "photos").mkdir()
    shutil.copy(CAR, tmp_path / "photos")
    (tmp_path / "photos" / "labels.jsonl").write_text(json.dumps({"image": CAR.name, "plates": [{"box": BOX}]}))
    options = ["--steps", "2", "--batch", "2", *["--scratch"] * scratch]
    assert train("detector", tmp_path / "photos", tmp_path / "model", *options) == 0
    found = Pipeline(detector=tmp_path / "model", threads=1).detect(CAR)
    assert any(overlap(plate.box) > 0.7 for plate in found) != scratch


@pytest.mark.parametrize(
    ("role", "options", "status", "message"),
    [
        ("detector", [], 1, "needs whole photos"),
        ("reader", ["--freeze", "99"], 2, "only 11 stages"),
        ("reader", ["--scratch", "--anchor", "1"], 2, "--scratch has none"),
        ("reader", ["--shape", "round=2"], 2, "unknown shape"),
        ("reader", ["--from", "./nowhere"], 1, "no such model folder"),
    ],
)
def test_a_bad_request_gets_a_message_and_writes_no_model(tmp_path, capsys, role, options, status, message):
    draw_crops(tmp_path / "crops", 2)
    assert train(role, tmp_path / "crops", tmp_path / "model", "--steps", "1", *options) == status
    assert message in capsys.readouterr().err
    assert not list(tmp_path.glob("model/[!.]*"))


@pytest.mark.parametrize("option", ["--minutes=0", "--minutes=nan", "--steps=1.5", "--synthetic=1", "--shape=china"])
def test_a_senseless_number_is_refused(tmp_path, option):
    with pytest.raises(SystemExit, match="2"):
        train("reader", tmp_path, tmp_path / "model", option)
