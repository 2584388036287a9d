import socket
import threading
from base64 import b64encode, encodebytes, urlsafe_b64encode
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import pytest
from PIL import Image

from platewise.server import intake
from platewise.server.routes import read
from tests.events.samples import eventually
from tests.server.running import client_of, jpeg_of, running_server

READING_ROUTES = ["/v1/read", "/v1/plate-reader/", "/v1/vision/alpr"]
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
JSON = {"Content-Type": "application/json"}


def test_the_answer_is_the_librarys(client, car, pipeline):
    answer = client.post("/v1/read", files={"upload": car}).json()
    [ours], [theirs] = answer["plates"], pipeline.read(car)
    assert (ours["text"], answer["width"], answer["height"]) == ("PW482KT", 960, 640)
    assert ours["box"] == pytest.approx(theirs.box, abs=0.2)
    assert set(ours) == set(theirs.to_dict()) == set(read.Plate.model_fields) - {"vehicle"}


@pytest.mark.parametrize(
    "request_of",
    [
        lambda car: {"content": car},
        lambda car: {"content": car, "headers": FORM},
        lambda car: {"content": iter([car[:999], car[999:]]), "headers": {"Content-Type": "image/jpeg"}},
        lambda car: {"files": {"photo": ("schön.jpg", car + bytes(2_000_000))}},
        lambda car: {"json": {"image": b64encode(car).decode().rstrip("=")}},
        lambda car: {"content": b"upload=" + b64encode(car), "headers": FORM},
        lambda car: {"json": {"upload": urlsafe_b64encode(car).decode()}},
        lambda car: {"json": {"upload": encodebytes(car).decode().replace("\n", " \r\n"), "crop": "False "}},
    ],
    ids=["bare", "as curl sends it", "chunked", "large file", "json", "unescaped form", "url-safe", "wrapped"],
)
def test_ways_to_send_a_picture(client, car, request_of):
    assert client.post("/v1/read", **request_of(car)).json()["plates"][0]["text"] == "PW482KT"


def test_a_callers_options_hold_for_that_request_alone(client, car):
    def plates(**params):
        return client.post("/v1/read", content=car, params=params).json()["plates"]

    assert [(plate["region"], plate["formatted"]) for plate in plates(region="fr")] == [("fr", "PW-482-KT")]
    assert not any(plate["text"] == "PW482KT" for plate in plates(region="cn", strict="true"))
    assert plates(threshold=1) == []
    assert [(plate["text"], plate["region"]) for plate in plates()] == [("PW482KT", None)]


def test_a_crop(client, car):
    crop = jpeg_of(Image.open(BytesIO(car)).crop((365, 347, 596, 411)))
    assert client.post("/v1/read?crop=true", content=crop).json()["plates"][0]["text"] == "PW482KT"


@pytest.mark.parametrize(
    ("request_", "reason"),
    [
        ({}, "there is no picture"),
        ({"files": {"upload": ("notes.txt", b"words")}}, "notes.txt: not a JPEG"),
        ({"content": jpeg_of()[:300]}, "upload: "),
        (
            {"content": b"--x\r\nbroken", "headers": {"Content-Type": "multipart/form-data; boundary=x"}},
            "malformed",
        ),
        ({"content": b"x", "headers": {"Content-Type": "multipart/form-data"}}, "malformed"),
        ({"content": b"[" * 100_000, "headers": JSON}, "malformed"),
        ({"content": b'{"upload": "\\ud800 A"}', "headers": JSON}, "neither a file nor base64"),
        ({"json": {"upload": "größe"}}, "neither a file nor base64"),
        ({"data": {"upload": "photos/car1.jpg"}}, "taken as base64: not a JPEG"),
        ({"files": [("upload", jpeg_of())] * 2}, "has 2 files"),
        ({"content": jpeg_of(), "params": {"regions": "fr"}}, "'regions' is not an option"),
        ({"json": ["upload"]}, "not a JSON object"),
        ({"files": [("upload", jpeg_of())] * 50}, "too many files"),
        ({"files": {"upload": jpeg_of()}, "data": {"region": ["fr"] * 500}}, "Too many fields"),
        ({"content": jpeg_of(), "params": {"region": "atlantis"}}, "unknown region"),
        ({"content": jpeg_of(), "params": {"threshold": "nan"}}, "from 0 to 1"),
        ({"content": jpeg_of(), "params": {"crop": "maybe"}}, "true or false"),
    ],
)
def test_malformed_requests_get_a_reason(client, request_, reason):
    response = client.post("/v1/read", **request_)
    assert response.status_code == 400
    assert reason in response.json()["detail"]


@pytest.mark.parametrize("route", READING_ROUTES)
def test_no_url_is_fetched(client, route):
    with socket.create_server(("127.0.0.1", 0)) as bait:
        bait.setblocking(False)
        url = f"http://127.0.0.1:{bait.getsockname()[1]}/car.jpg"
        assert "fetches no URL" in client.post(route, data={"upload_url": url}).text
        assert client.post(route, data={"upload": url}).status_code == 400
        with pytest.raises(BlockingIOError):
            bait.accept()


def test_a_field_is_never_taken_for_a_path(client, car, tmp_path):
    (tmp_path / "car.jpg").write_bytes(car)
    assert client.post("/v1/read", data={"upload": str(tmp_path / "car.jpg")}).status_code == 400


def start_upload(server, length):
    connection = socket.create_connection(server.listener.getsockname(), timeout=20)
    connection.sendall(f"POST /v1/read HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\nx".encode())
    return connection


def test_too_large_a_body_is_refused_before_it_has_come(tmp_path):
    with running_server(tmp_path, max_upload_mb=0.1) as server, client_of(server) as client:
        with start_upload(server, 10**12) as connection:
            assert connection.recv(12) == b"HTTP/1.1 413"
        for route in READING_ROUTES:
            response = client.post(route, content=iter([bytes(60_000)] * 3))
            assert response.status_code == 413 and "limit of 0.1 MB" in response.text


def test_stalled_and_broken_uploads_give_their_place_back(tmp_path, monkeypatch):
    with running_server(tmp_path, queue_size=1) as server:
        queue = server.services.readers.intake
        with start_upload(server, 100):
            eventually(lambda: queue.taken == 1)
        eventually(lambda: queue.taken == 0)
        monkeypatch.setattr(intake, "BODY_SECONDS", 0.05)
        with start_upload(server, 100) as connection:
            assert connection.recv(12) == b"HTTP/1.1 408"
        assert queue.taken == 0


def test_a_full_queue_answers_503_at_once_and_recovers(tmp_path, monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(read, "_read", lambda *_: {"waited": release.wait(20)})
    with running_server(tmp_path, queue_size=3) as server, client_of(server) as client, ThreadPoolExecutor(3) as pool:
        admitted = [pool.submit(client.post, "/v1/read", content=jpeg_of()) for _ in range(3)]
        eventually(lambda: "platewise_queue_length 3.0" in client.get("/metrics").text)
        for route in READING_ROUTES:
            refused = client.post(route, content=jpeg_of())
            assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1") and "is full" in refused.text
        assert client.get("/health").json()["status"] == "ok"
        release.set()
        assert [request.result().json() for request in admitted] == [{"waited": True}] * 3
        assert client.post("/v1/vision/alpr", content=jpeg_of()).status_code == 200


def test_metrics_count_by_route_and_hold_no_plate_or_id(tmp_path, car):
    with running_server(tmp_path) as server, client_of(server) as client:
        client.post("/v1/read", content=car)
        client.post("/v1/read")
        client.get("/v1/events/PW482KT")
        client.get("/PW482KT")
        metrics = client.get("/metrics").text
    for route, status in (("/v1/read", 200), ("/v1/read", 400), ("/v1/events/{id}", 404)):
        assert f'platewise_requests_total{{route="{route}",status="{status}"}} 1.0' in metrics
    assert "PW482KT" not in metrics
