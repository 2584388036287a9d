"""`--vehicles` through each command."""

import csv
import json

import PIL.Image
import pytest

from platewise.cli import main
from platewise.imaging.decoding import load_rgb
from platewise.reading.drawing import VEHICLE
from tests.reading.vehicle_models import WHOLE_CAR, WHOLE_CAR_BOX, write_model
from tests.sample import CAR, TEXT
from tests.video.clips import at_rate, driving, write_clip


@pytest.fixture
def model(tmp_path):
    return write_model(tmp_path / "coco", WHOLE_CAR)


@pytest.fixture
def run(capsys):
    def run(*words):
        assert main(list(map(str, words))) == 0
        return capsys.readouterr().out.lstrip("\ufeff").splitlines()

    return run


def test_read(run, model, tmp_path):
    [plate] = json.loads(*run("read", CAR, "--vehicles", model, "--json"))["plates"]
    assert (plate["text"], plate["vehicle"]) == (TEXT, {"kind": "car", "box": WHOLE_CAR_BOX, "score": 0.9975})

    [row] = csv.DictReader(run("read", CAR, "--vehicles", model, "--csv"))
    assert (row["vehicle_kind"], row["vehicle_y1"]) == ("car", "544.0")

    PIL.Image.open(CAR).save(tmp_path / "car.png")
    header, row = run("read", tmp_path / "car.png", "--vehicles", model, "--draw", tmp_path / "drawn")
    assert row[header.index("vehicle") :].startswith("car ")
    assert load_rgb(tmp_path / "drawn" / "car.png")[300, WHOLE_CAR_BOX[0]].tolist() == pytest.approx(VEHICLE, abs=25)


@pytest.mark.parametrize("flags", [[], ["--json"], ["--csv"]])
def test_without_the_option_nothing_speaks_of_vehicles(run, flags):
    assert "vehicle" not in "".join(run("read", CAR, *flags))


def test_crops_have_no_vehicles(model, capsys):
    assert main(["read", str(CAR), "--crops", "--vehicles", str(model)]) == 2
    assert "needs whole photos" in capsys.readouterr().err


def test_an_event_has_its_vehicle_in_pixels_of_the_frame_and_the_log_keeps_it(run, model, tmp_path):
    write_clip(tmp_path / "gate.mp4", driving(("KT482AB", {0: 420, 9: 420})), at_rate(0.5))
    cameras, log = tmp_path / "cameras.toml", tmp_path / "events.db"
    cameras.write_text('[[camera]]\nsource = "gate.mp4"\nvehicles = "coco"\nzone = "200,100,640,360"\ndraw = "out.mp4"')

    [line] = run("watch", cameras, "--log", log)
    assert "KT482AB" in line and line.endswith("  car")
    vehicle = json.loads(*run("events", log, "--json"))["vehicle"]
    left, top, right, bottom = vehicle["box"]
    assert (left + right) / 2 > 380 and (top + bottom) / 2 > 200  # the middle of the zone, not of the frame
    assert "  car" in run("events", log)[0]
    assert "vehicle" not in run("events", log, "--csv")[0]
    [row] = csv.DictReader(run("events", log, "--csv", "--vehicle-columns"))
    assert (row["vehicle_kind"], float(row["vehicle_x0"])) == ("car", left)
