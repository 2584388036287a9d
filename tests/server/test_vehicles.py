from dataclasses import replace

import pytest

from platewise.results import Vehicle
from tests.events.samples import event
from tests.reading.vehicle_models import WHOLE_CAR, WHOLE_CAR_BOX, write_model
from tests.server.running import client_of, jpeg_of, running_server

FOUND = {"kind": "car", "box": WHOLE_CAR_BOX, "score": 0.9975}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    model = write_model(folder / "coco", WHOLE_CAR)
    with running_server(folder, reading={"vehicles": model, "threads": 1}) as server, client_of(server) as client:
        (model / "config.json").unlink()  # no request may load it again
        yield client


@pytest.mark.parametrize("options", [{}, {"region": "fr"}])
def test_our_own_format(client, car, options):
    assert client.post("/v1/read", content=car, params=options).json()["plates"][0]["vehicle"] == FOUND


def test_codeprojects_format(client, car):
    assert client.post("/v1/vision/alpr", files={"upload": car}).json()["predictions"][0]["vehicle"] == FOUND


@pytest.mark.parametrize(("config", "more"), [("{}", {}), ('{"detection_mode": "vehicle"}', {"props": {}})])
def test_plate_recognizers_format(client, car, config, more):
    [result] = client.post("/v1/plate-reader/", files={"upload": car}, data={"config": config}).json()["results"]
    box = dict(zip(("xmin", "ymin", "xmax", "ymax"), WHOLE_CAR_BOX, strict=True))
    assert result["vehicle"] == {"score": 0.998, "type": "Sedan", "box": box, **more}


def test_a_posted_event_keeps_its_vehicle_through_a_correction(client):
    bus, plain = event(vehicle=Vehicle("bus", (0, 0, 300, 200), 0.75), crop_jpeg=jpeg_of()), event()
    assert client.post("/v1/events", json=[bus.to_dict(crop=True), plain.to_dict()]).json()["accepted"] == 2
    corrected = client.put(f"/v1/events/{bus.id}/correction", json={"text": "XY1"}).json()
    assert (corrected["text"], corrected["vehicle"]) == ("XY1", bus.vehicle.to_dict())
    assert "vehicle" not in client.get(f"/v1/events/{plain.id}").json()


def test_a_posted_vehicle_is_checked(client):
    odd = replace(event(), vehicle=Vehicle("\x1b[2J", (0, 0, 300, 200), 0.75))
    assert client.post("/v1/events", json=odd.to_dict()).status_code == 422
