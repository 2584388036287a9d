"""What clients of CodeProject.AI Server send and need."""

import pytest

from tests.server.running import jpeg_of

ROUTE = "/v1/vision/alpr"


@pytest.mark.parametrize("route", [ROUTE, f"{ROUTE}/", "/v1/image/alpr", "/v1/image/alpr/"])
def test_every_spelling_of_the_route(client, car, route):
    assert client.post(route, files={"upload": car}).json()["predictions"][0]["plate"] == "PW482KT"


@pytest.mark.parametrize("field", ["image", "anything"])
def test_the_first_file_is_read_whatever_its_name(client, car, field):
    assert client.post(ROUTE, files=[(field, car), ("upload", jpeg_of())]).json()["count"] == 1


def test_success(client, car):
    answer = client.post(ROUTE, files={"upload": car}).json()
    [prediction] = answer["predictions"]
    assert (answer["success"], answer["message"]) == (True, "Found Plate: PW482KT")
    assert prediction["label"] == "Plate: PW482KT" and 0.5 < prediction["confidence"] <= 1
    box = [prediction[side] for side in ("x_min", "y_min", "x_max", "y_max")]
    assert box == pytest.approx([378, 354, 583, 404], abs=15)
    times = [answer[name] for name in ("processMs", "inferenceMs", "analysisRoundTripMs")]
    assert all(type(number) is int for number in box + times)
    assert (answer["moduleId"], answer["code"], answer["command"], answer["canUseGPU"]) == ("ALPR", 200, "alpr", False)
    assert {"moduleName", "executionProvider", "processedBy"} <= set(answer)


def test_no_plate_is_a_success_too(client):
    answer = client.post(ROUTE, files={"upload": jpeg_of()}).json()
    assert (answer["success"], answer["predictions"], answer["message"]) == (True, [], "No plates found")


@pytest.mark.parametrize(("least", "count"), [("0.4", 1), ("1", 0)])
def test_min_confidence(client, car, least, count):
    assert client.post(ROUTE, files={"upload": car}, data={"min_confidence": least}).json()["count"] == count


def test_failure(client):
    response = client.post(ROUTE, files={"upload": b"words"})
    assert (response.status_code, response.json()["success"]) == (400, False)
    assert "not a JPEG" in response.json()["error"]


def test_the_probe_for_custom_models(client):
    assert client.post("/v1/vision/custom/list").json() == {"success": True, "models": []}
