import numpy as np
import pytest

from platewise import ModelError, Pipeline
from platewise.imaging.picture import Picture
from platewise.reading.protocols import Detection
from platewise.reading.vehicle_finder import CocoVehicles, Description
from platewise.reading.vehicles import VehiclesFirst
from platewise.results import Vehicle
from tests.reading.vehicle_models import WHOLE_CAR, WHOLE_CAR_BOX, write_model
from tests.sample import TEXT, car

CAR = Vehicle("car", tuple(WHOLE_CAR_BOX), 0.9)
BLANK = Picture(np.zeros((100, 200, 3), np.uint8))


class Given:
    def __init__(self, *vehicles):
        self.vehicles = vehicles

    def find_vehicles(self, picture):
        return list(self.vehicles)


class WhiteBoxes:
    """Takes the white pixels for a plate, if they span a tenth of the picture. It is surer the more they span."""

    def detect(self, picture, threshold):
        ys, xs = np.nonzero(picture.rgb[..., 0])
        share = np.ptp(xs) / picture.size[0] if len(xs) else 0
        return [Detection(np.float32([xs.min(), ys.min(), xs.max() + 1, ys.max() + 1]), share)] if share > 0.1 else []


def with_white_box(left, right):
    rgb = np.zeros((400, 1000, 3), np.uint8)
    rgb[200:215, left:right] = 255
    return Picture(rgb)


@pytest.mark.parametrize(
    ("vehicles", "carrier"),
    [
        ([CAR], CAR),
        ([Vehicle("bus", (0, 0, 960, 640), 1), CAR], CAR),
        ([Vehicle("truck", (370, 350, 590, 410), 1), CAR], CAR),  # hardly larger than the plate
        ([Vehicle("car", (0, 100, 450, 600), 1)], None),
        ([Vehicle("car", (2000, 0, 2100, 90), 1)], None),
        ([], None),
    ],
)
def test_a_plate_is_found_once_and_gets_the_vehicle_that_carries_it(vehicles, carrier):
    [plate] = Pipeline(vehicles=Given(*vehicles), threads=1).read(car())
    assert (plate.text, plate.vehicle) == (TEXT, carrier)


def test_a_plate_too_small_for_the_whole_picture_is_found_in_its_vehicle():
    picture, vehicle = with_white_box(600, 650), Vehicle("car", (520, 120, 720, 260), 1)
    assert WhiteBoxes().detect(picture, 0) == []
    [plate] = VehiclesFirst(WhiteBoxes(), Given(vehicle), 1).detect(picture, 0)
    assert (plate.box_xyxy.tolist(), plate.vehicle) == ([600, 200, 650, 215], vehicle)


def test_a_piece_of_a_neighbours_plate_does_not_replace_it():
    neighbour = Vehicle("car", (400, 120, 700, 260), 1)
    [plate] = VehiclesFirst(WhiteBoxes(), Given(neighbour), 1).detect(with_white_box(600, 750), 0)
    assert (plate.box_xyxy.tolist(), plate.vehicle) == ([600, 200, 750, 215], None)


def test_only_likely_vehicles_count_and_each_once(tmp_path):
    model = write_model(
        tmp_path,
        ({"truck": 1}, (0.5, 0.5, 0.6, 0.68)),
        WHOLE_CAR,
        ({"motorbike": 2}, (0.95, 0.5, 0.2, 0.2)),
        ({"person": 9}, (0.1, 0.1, 0.1, 0.1)),
        ({"car": -1}, (0.1, 0.9, 0.1, 0.1)),
    )
    assert [vehicle.to_dict() for vehicle in CocoVehicles(model, 1).find_vehicles(BLANK)] == [
        {"kind": "car", "box": [40, 15, 160, 85], "score": 0.9975},
        {"kind": "motorcycle", "box": [170, 40, 200, 60], "score": 0.8808},
    ]


def test_doubt_between_two_kinds_is_no_doubt_about_the_vehicle(tmp_path):
    box = (0.5, 0.5, 0.5, 0.5)
    model = write_model(
        tmp_path, ({"car": 0, "truck": 0.1}, box), ({"car": 2, "person": 4}, box), softmax=True, mask=True
    )
    [van] = CocoVehicles(model, 1).find_vehicles(BLANK)
    assert (van.kind, van.score) == ("truck", pytest.approx(0.678, abs=1e-3))


def test_the_input_follows_the_repositorys_description(tmp_path):
    scaling = {"image_mean": [0.2, 0.4, 0.6], "image_std": [0.5] * 3}
    detr = {"size": {"shortest_edge": 800}, "do_normalize": True, **scaling}
    dfine = {"size": {"width": 640, "height": 640}, "do_normalize": False, **scaling}
    first, second = (
        Description.load(write_model(tmp_path / name, WHOLE_CAR, processor=processor))
        for name, processor in (("detr", detr), ("dfine", dfine))
    )
    assert [first.input_size(size) for size in ((1920, 1080), (9000, 10))] == [(853, 480), (960, 32)]
    assert first.mean == pytest.approx([51, 102, 153]) and first.deviation == pytest.approx([127.5] * 3)
    assert (second.input_size((1920, 1080)), second.mean, second.deviation) == ((640, 640), 0, 255)


@pytest.mark.parametrize(
    ("options", "removed", "message"),
    [
        ({"labels": ["cat", "dog"]}, None, "no class of vehicle"),
        ({"pixels": "images"}, None, "must take pixel_values"),
        ({}, "config.json", "not an object detector"),
        ({}, "onnx/model.onnx", "neither an ONNX file nor model.safetensors"),
    ],
)
def test_an_unfit_model_is_refused(tmp_path, options, removed, message):
    write_model(tmp_path, WHOLE_CAR, **options)
    if removed:
        (tmp_path / removed).unlink()
    with pytest.raises(ModelError, match=message):
        Pipeline(vehicles=tmp_path)
