import json
import ssl

import pytest

from platewise.errors import DataError, OptionError
from platewise.events.settings import DeliverySettings
from platewise.events.signatures import signed_headers
from tests.events.receivers import certificate
from tests.events.samples import event, texts
from tests.server.running import BEARER, TOKEN, client_of, jpeg_of, running_server

LOG_ROUTES = [
    ("GET", "/v1/events"),
    ("POST", "/v1/events"),
    ("GET", "/v1/events/{id}"),
    ("GET", "/v1/events/{id}/crop"),
    ("PUT", "/v1/events/{id}/correction"),
    ("GET", "/v1/sources"),
    ("GET", "/v1/corrections"),
    ("GET", "/v1/review"),
    ("GET", "/v1/review/{id}/crop"),
    ("PUT", "/v1/review/{id}"),
    ("GET", "/metrics"),
]
READING_ROUTES = [("POST", "/v1/read"), ("POST", "/v1/plate-reader/"), ("POST", "/v1/vision/alpr")]


def statuses(client, headers, routes=LOG_ROUTES):
    body = event().to_dict()
    return {
        client.request(method, path.format(id="x"), headers=headers, json=body).status_code for method, path in routes
    }


def test_these_lists_miss_no_route(client):
    paths = client.get("/openapi.json").json()["paths"]
    described = {(method.upper(), path) for path, methods in paths.items() for method in methods}
    assert described == {*LOG_ROUTES, *READING_ROUTES, ("GET", "/health")}


@pytest.mark.parametrize("header", [None, "Bearer", "Bearer wrong", f"Basic {TOKEN}", TOKEN, b"Bearer \xe9"])
def test_everything_but_health_needs_the_token(guarded, header):
    headers = {"Authorization": header} if header else {}
    assert statuses(guarded, headers) == {401}
    assert statuses(guarded, headers, READING_ROUTES) == {401, 403}
    assert guarded.get("/health").json()["token_required"] is True


def test_the_token_works_under_any_host_name(guarded):
    assert statuses(guarded, BEARER | {"Host": "gate.example", "X-Forwarded-For": "192.0.2.1"}) == {200, 404}


def test_waiving_the_token_opens_reading_and_never_the_log(tmp_path):
    with running_server(tmp_path, token=TOKEN, read_without_token=True) as server, client_of(server) as client:
        assert {client.post(path, content=jpeg_of()).status_code for _, path in READING_ROUTES} == {200}
        assert statuses(client, {}) == {401}


@pytest.mark.parametrize("host", ["0.0.0.0", ""])
@pytest.mark.parametrize("waived", [False, True])
def test_any_other_address_needs_a_token(tmp_path, host, waived):
    with (
        pytest.raises(OptionError, match="set a token"),
        running_server(tmp_path, host=host, read_without_token=waived),
    ):
        pass


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1", "Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
    ids=["a script or form", "a sandboxed frame", "another local port", "an image"],
)
def test_other_websites_are_refused(client, headers):
    assert statuses(client, headers, LOG_ROUTES + READING_ROUTES) == {403}


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example", "Origin": "http://rebound.example", "Sec-Fetch-Site": "same-origin"},
        {"Host": "localhost.rebound.example"},
        {"Host": "127.0.0.1.rebound.example"},
        {"X-Forwarded-For": "192.0.2.1"},
    ],
)
def test_without_a_token_the_log_answers_no_rebound_name_or_proxy(client, headers):
    assert statuses(client, headers) == {403}


@pytest.mark.parametrize("host", ["localhost:8080", "127.0.0.1", "[::1]:8080"])
def test_our_own_pages_are_let_in(client, host):
    assert statuses(client, {"Host": host, "Origin": f"http://{host}"}) == {200, 404}


def test_a_form_cannot_pass_for_json(client):
    body = json.dumps(event().to_dict())
    assert client.post("/v1/events", content=body, headers={"Content-Type": "text/plain"}).status_code == 415


def test_answers_are_neither_cached_nor_embedded(client):
    headers = client.get("/v1/events").headers
    assert (headers["Cache-Control"], headers["Cross-Origin-Resource-Policy"]) == ("no-store", "same-origin")


def test_a_named_origin_may_call_and_still_needs_the_token(tmp_path):
    named = {"Origin": "https://app.example", "Sec-Fetch-Site": "cross-site"}
    preflight = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization,content-type",
    }
    settings = {"token": TOKEN, "allow_origins": ("HTTPS://App.example:443/plates/",)}
    with running_server(tmp_path, **settings) as server, client_of(server) as client:
        allowed = client.options("/v1/events", headers=named | preflight)
        assert (allowed.status_code, allowed.headers["Access-Control-Allow-Origin"]) == (200, "https://app.example")
        assert (statuses(client, named | BEARER), statuses(client, named)) == ({200, 404}, {401})
        assert statuses(client, BEARER | {"Origin": "https://app.example.other.example"}) == {403}


@pytest.mark.parametrize("origin", ["*", "null", "app.example", "https://*.example"])
def test_an_origin_must_name_one_website(tmp_path, origin):
    with pytest.raises(OptionError, match="--allow-origin"), running_server(tmp_path, allow_origins=(origin,)):
        pass


def test_a_signature_lets_its_own_body_in_and_nothing_else(tmp_path):
    def post(text, key, sent=lambda body: body):
        body = json.dumps(event(text).to_dict()).encode()
        headers = signed_headers(key, "m", body) | {"Content-Type": "application/json"}
        return client.post("/v1/events", content=sent(body), headers=headers).status_code

    delivery = DeliverySettings(webhook_secret="shared")
    with running_server(tmp_path, token=TOKEN, delivery=delivery) as server, client_of(server) as client:
        assert (post("A1", TOKEN.encode()), post("B2", b"shared")) == (200, 200)
        assert (post("C3", b"wrong"), post("D4", b"shared", lambda body: body.replace(b"D4", b"E5"))) == (401, 401)
        assert client.get("/v1/events", headers=signed_headers(b"shared", "m", b"")).status_code == 401
    assert sorted(texts(tmp_path / "events.db")) == ["A1", "B2"]


def test_tls(tmp_path):
    cert, key = certificate(tmp_path)
    with running_server(tmp_path, certfile=cert, keyfile=key) as server:
        assert server.url.startswith("https://")
        with client_of(server, verify=ssl.create_default_context(cafile=cert)) as client:
            assert client.get("/v1/events").status_code == 200
    with pytest.raises(DataError, match=r"cert\.pem: not a PEM"), running_server(tmp_path, certfile=cert):
        pass
