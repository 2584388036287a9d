"""What Home Assistant's integration, the vendor's own client and frigate_plate_recognizer send and need."""

import json
from base64 import b64encode
from datetime import datetime
from io import BytesIO

import pytest
from PIL import Image, ImageFilter

from platewise.results import Candidate, Plate
from platewise.server.routes.plate_recognizer import _by_plate
from tests.server.running import TOKEN, client_of, jpeg_of, running_server

ROUTE = "/v1/plate-reader/"
BOX_KEYS = {"xmin", "ymin", "xmax", "ymax"}


@pytest.fixture
def ask(client, car):
    def ask(picture=car, **data):
        response = client.post(ROUTE, files={"upload": ("car.jpg", picture)}, data=data)
        assert response.status_code == 200
        return response.json()

    return ask


@pytest.fixture(scope="module")
def smeared(car):
    """A plate that can be seen but not read."""
    picture, inside = Image.open(BytesIO(car)), (392, 358, 578, 400)
    picture.paste(picture.crop(inside).filter(ImageFilter.GaussianBlur(9)), inside)
    return jpeg_of(picture)


def test_the_envelope(ask):
    answer = ask()
    assert (answer["filename"], answer["camera_id"], answer["version"]) == ("car.jpg", None, 1)
    assert isinstance(answer["processing_time"], float) and answer["processing_time"] > 1  # so not in seconds
    assert datetime.strptime(answer["timestamp"], "%Y-%m-%dT%H:%M:%S.%fZ")
    assert answer["image_height"] == 640


def test_camera_and_timestamp_come_back(ask):
    answer = ask(camera_id="drive", timestamp="2026-03-01T12:00:00Z")
    assert (answer["camera_id"], answer["timestamp"]) == ("drive", "2026-03-01T12:00:00Z")


def test_a_result(ask):
    [result] = ask()["results"]
    assert result["plate"] == "pw482kt"
    assert result["candidates"][0] == {"plate": "pw482kt", "score": result["score"]}
    assert 0.5 < result["score"] <= 1 and 0.3 < result["dscore"] <= 1
    assert all(type(side) is int for side in result["box"].values())
    assert result["box"] == pytest.approx({"xmin": 378, "ymin": 354, "xmax": 583, "ymax": 404}, abs=15)
    assert result["region"] == {"code": "unknown", "score": 0}
    assert result["vehicle"] == {"score": 0, "type": "Unknown", "box": dict.fromkeys(BOX_KEYS, 0)}


def test_no_plate_gives_an_empty_list(ask):
    assert ask(jpeg_of())["results"] == []


def test_the_best_plate_comes_first(ask, car):
    both, photo = Image.new("RGB", (1920, 640)), Image.open(BytesIO(car))
    both.paste(photo.filter(ImageFilter.GaussianBlur(3)))
    both.paste(photo, (960, 0))
    merits = [result["score"] * result["dscore"] for result in ask(jpeg_of(both))["results"]]
    assert len(merits) == 2 and merits[0] >= merits[1] - 0.002


def test_long_shots_are_not_candidates():
    others = (Candidate("AB128", 0.4), Candidate("AB120", 0.04))
    result = _by_plate(Plate((0, 0, 9, 9), (), 0.9, "AB123", 0.55, candidates=others))
    assert [candidate["plate"] for candidate in result["candidates"]] == ["ab123", "ab128"]


def test_usage_is_numbers_even_after_an_error(client, ask):
    before = ask()["usage"]
    error = client.post(ROUTE, files={"upload": b"words"}).json()
    assert error["usage"] == {"calls": before["calls"] + 1, "max_calls": before["max_calls"]}
    assert error["status_code"] == 400 and "not a JPEG" in error["detail"] and "results" not in error


def test_the_path_works_without_its_slash_and_without_a_redirect(client, car):
    assert client.post(ROUTE.rstrip("/"), files={"upload": car}).json()["results"][0]["plate"] == "pw482kt"


@pytest.mark.parametrize(
    "request_of",
    [
        lambda text: {"data": {"upload": text, "regions": "fr"}},
        lambda text: {"files": {"upload": (None, text), "regions": (None, "fr")}},
        lambda text: {"json": {"upload": f"data:image/jpeg;base64,{text}", "regions": ["gb", "fr"], "config": {}}},
    ],
    ids=["form", "multipart", "json"],
)
def test_base64(client, car, request_of):
    [result] = client.post(ROUTE, **request_of(b64encode(car).decode())).json()["results"]
    assert (result["plate"], result["region"]["code"]) == ("pw482kt", "fr")


@pytest.mark.parametrize(
    ("regions", "code"), [(["gb", "us-ca", "fr"], "fr"), (["fr-75"], "fr"), (["None"], "unknown"), (["cn"], "unknown")]
)
def test_regions_are_hints(ask, regions, code):
    [result] = ask(regions=regions)["results"]
    assert (result["plate"], result["region"]["code"]) == ("pw482kt", code)


def test_a_strict_region_is_a_filter(ask):
    strict = json.dumps({"region": "strict"})
    assert ask(regions="cn", config=strict)["results"] == []
    assert len(ask(config=strict)["results"]) == 1


@pytest.mark.parametrize(("mmc", "wanted"), [("True", True), ("true", True), ("False", False)])
def test_mmc_adds_fields_that_claim_nothing(ask, mmc, wanted):
    [result] = ask(mmc=mmc)["results"]
    keys = {"model_make": {"make", "model"}, "color": {"color"}, "orientation": {"orientation"}}
    assert [name in result for name in keys] == [wanted] * 3
    for name in keys if wanted else ():
        assert set(result[name][0]) == keys[name] | {"score"} and result[name][0]["score"] == 0


@pytest.mark.parametrize(
    "config",
    [
        {"detection_rule": "False", "region": "False", "threshold_d": "False", "threshold_o": None},
        {"detection_rule": "strict", "mode": "fast", "text_formats": ["("], "plates_per_vehicle": 2, "new": {}},
        None,
    ],
)
def test_unknown_options_are_passed_over(ask, config):
    assert ask(config=json.dumps(config))["results"][0]["plate"] == "pw482kt"


@pytest.mark.parametrize("threshold", ["threshold_d", "threshold_o"])
def test_thresholds(ask, threshold):
    assert ask(config=json.dumps({threshold: 1}))["results"] == []


def test_only_redaction_gets_unreadable_plates(ask, smeared):
    assert ask(smeared)["results"] == []
    config = json.dumps({"mode": "redaction", "threshold_d": 0.05, "threshold_o": 0.3})
    result = ask(smeared, config=config)["results"][0]
    assert result["plate"] == "" and result["box"]["xmin"] < 480 < result["box"]["xmax"]
    assert {"dscore", "score"} <= set(result) and set(result["vehicle"]["box"]) == BOX_KEYS


def test_vehicle_mode_nests_the_plate(ask):
    [result] = ask(config=json.dumps({"detection_mode": "vehicle"}))["results"]
    assert set(result["plate"]["box"]) == BOX_KEYS and result["plate"]["score"] > 0.3
    assert result["plate"]["props"]["plate"][0]["value"] == "pw482kt"


def test_the_token_scheme_and_403(guarded):
    def status(header):
        return guarded.post(ROUTE, files={"upload": jpeg_of()}, headers={"Authorization": header}).status_code

    assert (status(f"Token {TOKEN}"), status("Token wrong")) == (200, 403)


def test_the_vendors_token_does_no_harm_where_none_is_needed(client, tmp_path):
    request = {"files": {"upload": jpeg_of()}, "headers": {"Authorization": "Token the-vendors"}}
    assert client.post(ROUTE, **request).status_code == 200
    with running_server(tmp_path, token=TOKEN, read_without_token=True) as server, client_of(server) as waived:
        assert waived.post(ROUTE, **request).status_code == 200
