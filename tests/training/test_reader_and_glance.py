from zipfile import ZipFile

import pytest

pytest.importorskip("torch")

from platewise import Pipeline
from platewise.networks.registry import load_network
from platewise.training.reader import validation
from tests.sample import CAR, TEXT
from tests.training.made import draw_crops
from tools.train_reader_and_glance import main


def test_the_recipe_makes_a_reader_with_a_glance_from_training_archives_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(validation, "SYNTHETIC_CROPS", 2)
    draw_crops(tmp_path / "crops", 4)
    command = [str(tmp_path), str(out := tmp_path / "out"), "--device", "cpu", "--batch", "3", "--minutes", "1e-9"]
    for name in ("dev-crops", "train-crops", "train-negatives"):
        with pytest.raises(SystemExit):
            main(command)
        with ZipFile(tmp_path / f"{name}.zip", "w") as archive:
            for path in (tmp_path / "crops").iterdir():
                archive.write(path, path.name)

    main(command)

    assert "| data | train-crops.zip, train-negatives.zip |" in (out / "README.md").read_text(encoding="utf-8")
    reader, glance = (len(load_network(folder)[0].state_dict()) for folder in (out, out / "glance"))
    assert glance < reader
    assert [plate.text for plate in Pipeline(reader=out).read(CAR)] == [TEXT]  # in spite of a glance that knows nothing
