import pytest
from PIL import Image

from platewise.cli import main
from platewise.datasets.loading import load_dataset
from platewise.datasets.synth import writing
from platewise.text.formats import Formats


def synth(out, *options):
    return main(["synth", "--out", str(out), *map(str, options)])


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_it_writes_a_data_set_that_loads(tmp_path, capsys):
    assert synth(tmp_path / "out", "-n", 40, "--region", "BD,de") == 0
    assert "Drew 40 plates" in capsys.readouterr().out
    dataset, formats = load_dataset(tmp_path / "out"), Formats(["bd", "de"])
    assert (len(dataset.samples), dataset.faults) == (40, [])
    assert {formats.match(sample.plates[0].text).region for sample in dataset.samples} == {"bd", "de"}
    for sample in dataset.samples:
        width, height = sample.size()
        assert all(0 < x < width and 0 < y < height for x, y in sample.plates[0].quad)


def test_the_seed_decides_and_the_number_of_cores_does_not(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "_WORTH_A_PROCESS", 1)
    for name, seed, threads in [("one", 1, 1), ("two", 1, 2), ("other", 2, 1)]:
        assert synth(tmp_path / name, "-n", 12, "--seed", seed, "--threads", threads) == 0
    assert contents(tmp_path / "one") == contents(tmp_path / "two") != contents(tmp_path / "other")


def test_real_characters_and_backgrounds(tmp_path, capsys):
    synth(tmp_path / "real", "-n", 100, "--format", "[AB]{3} [23]{3}", "--damage", 0)
    (tmp_path / "photos").mkdir()
    Image.new("RGB", (5, 400), "red").save(tmp_path / "photos" / "wall.png")
    (tmp_path / "photos" / "broken.jpg").touch()
    assert synth(tmp_path / "out", "-n", 40, "--real", tmp_path / "real", "--backgrounds", tmp_path / "photos") == 0
    assert "broken.jpg" in capsys.readouterr().err
    texts = [sample.plates[0].text for sample in load_dataset(tmp_path / "out").samples]
    assert 4 < sum(set(text) <= set("AB23") for text in texts) < 25


def test_nothing_is_overwritten(tmp_path, capsys):
    (tmp_path / "labels.jsonl").write_text("mine")
    assert synth(tmp_path) == 1
    assert "name a new one" in capsys.readouterr().err
    assert contents(tmp_path) == {"labels.jsonl": b"mine"}


@pytest.mark.parametrize(
    "options",
    [("-n", 0), ("--seed", -1), ("--damage", "nan"), ("--threads", 0), ("--region", "qq"), ("--format", "[БЖ]D")],
)
def test_bad_options_leave_no_folder(tmp_path, options):
    assert synth(tmp_path / "out", *options) == 2
    assert not (tmp_path / "out").exists()
