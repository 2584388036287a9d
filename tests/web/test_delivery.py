"""From the device to the API that the user sets."""

import json
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from platewise.imaging.decoding import load_rgb
from tests import sample
from tests.server.running import BEARER, TOKEN, client_of, running_server
from tests.web.browsing import LAN_HOST, go_to, hosting, open_app, save_settings


@pytest.fixture
def api():
    """Somebody's own API. It answers with the `statuses` in turn, and then with 200."""
    api = SimpleNamespace(statuses=[], taken=[])

    class Handler(BaseHTTPRequestHandler):
        def do_OPTIONS(self):
            self.answer(200)

        def do_GET(self):
            self.answer(200)

        def do_POST(self):
            event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status = api.statuses.pop(0) if api.statuses else 200
            if status == 200:
                api.taken.append((self.path, self.headers["Authorization"], event))
            self.answer(status)

        def answer(self, status):
            self.send_response(status)
            self.send_header("Access-Control-Allow-Origin", "*")
            self.send_header("Access-Control-Allow-Headers", "Authorization, Content-Type")
            self.send_header("Location", "/login")
            self.end_headers()

        def log_message(self, *_):
            pass

    with hosting(Handler) as api.url:
        yield api


def read_car(page):
    go_to(page, "Scan")
    page.set_input_files("#files", sample.CAR)
    expect(page.locator("#caption")).to_have_text("1 plate in car.jpg")
    return page.locator("#entries .badge")


def test_from_a_static_host_to_a_guarded_server_with_crops(context, static_url, tmp_path):
    origin = static_url.rsplit("/", 2)[0]
    with running_server(tmp_path, token=TOKEN, allow_origins=(origin,)) as server, client_of(server) as client:
        page = open_app(context, static_url)
        expect(save_settings(page, api=server.url, device="Gate <1>")).to_contain_text("needs a token")
        badges = read_car(page)
        expect(page.locator("#delivery")).to_contain_text("needs a token")
        expect(save_settings(page, token="wrong")).to_contain_text("refuses the token")
        expect(badges).to_have_text(["Waiting"])

        as_typed = {"api": f" {server.url.removeprefix('http://')}/v1/events/ ", "token": f"{TOKEN} "}
        expect(save_settings(page, crops=True, **as_typed)).to_contain_text("connected")

        expect(badges).to_have_text(["Sent"])
        [event] = client.get("/v1/events", headers=BEARER).json()["events"]
        assert (event["text"], event["source"]) == (sample.TEXT, "Gate <1>")
        assert load_rgb(client.get(event["crop_url"], headers=BEARER).content).shape[1] < 300


def test_on_plain_http_photos_work_and_the_camera_says_what_it_needs(context, tmp_path):
    with running_server(tmp_path, token=TOKEN) as server:
        page = open_app(context, server.url.replace("127.0.0.1", LAN_HOST))
        page.click("#start")
        expect(page.get_by_role("alert")).to_contain_text("HTTPS")

        expect(save_settings(page, token=TOKEN)).to_contain_text("connected")
        expect(page.locator("#offline-state")).to_contain_text("HTTPS")
        expect(read_car(page)).to_have_text(["Sent"])


def test_a_server_that_does_not_allow_the_origin_is_explained(context, static_url, server):
    page = open_app(context, static_url)
    page.evaluate("Object.defineProperty(navigator, 'onLine', {value: false})")  # loopback needs no network
    outcome = save_settings(page, api=server.url)

    expect(outcome).to_contain_text("does not allow the origin http://127.0.0.1")


def test_any_api_gets_each_event_in_order_despite_failures_and_redirects(context, static_url, api):
    api.statuses = [503, 302]
    page = open_app(context, static_url)
    save_settings(page, api=f"{api.url}/hooks/plates?gate=1", token="abc")

    expect(read_car(page)).to_have_text(["Sent"])
    assert [(path, token, event["type"]) for path, token, event in api.taken] == [
        ("/hooks/plates?gate=1", "Bearer abc", type) for type in ("seen", "ended")
    ]
    assert not any("crop_jpeg" in event for *_, event in api.taken)


def test_a_refused_reading_is_kept_and_holds_up_no_other(context, static_url, api):
    page = open_app(context, static_url)
    read_car(page)
    badges = read_car(page)
    expect(badges).to_have_count(2)
    api.statuses = [422]

    save_settings(page, api=f"{api.url}/hook")
    expect(badges).to_have_text(["Sent", "Refused"])
    page.reload()
    expect(badges).to_have_text(["Sent", "Sent"])


def test_an_address_that_answers_200_to_anything_is_not_taken_for_a_server(context, static_url, api):
    page = open_app(context, static_url)
    save_settings(page, api=api.url)
    badges = read_car(page)

    expect(page.locator("#delivery")).to_contain_text("does not answer like a platewise server")
    expect(badges).to_have_text(["Waiting"])


def test_clearing_asks_before_unsent_readings_are_lost(context, static_url):
    page = open_app(context, static_url)
    read_car(page)

    page.once("dialog", lambda dialog: dialog.dismiss())
    with page.expect_event("dialog"):
        page.click("#clear")
    expect(page.locator("#entries li")).to_have_count(1)
    page.once("dialog", lambda dialog: dialog.accept())
    page.click("#clear")
    expect(page.locator("#entries li")).to_have_count(0)


def test_senseless_settings_are_not_saved(context, static_url):
    page = open_app(context, static_url)
    for fields, complaint in [
        ({"api": "ftp://127.0.0.1"}, "should look like"),
        ({"api": "my server"}, "should look like"),
        ({"api": "http://me:secret@127.0.0.1"}, "Use the token"),
        ({"api": "", "token": "two words"}, "no spaces"),
        ({"token": "", "device": " "}, "a name"),
    ]:
        expect(save_settings(page, **fields)).to_contain_text(complaint)
        expect(page.locator("#delivery")).to_contain_text("Kept on this device")
