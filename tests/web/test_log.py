"""The pages that need a server: the event list and corrections."""

from base64 import b64encode
from datetime import UTC, datetime, timedelta

import PIL.Image
import pytest
from playwright.sync_api import expect

from platewise.datasets.loading import load_dataset
from platewise.results import new_id
from tests import sample
from tests.server.running import BEARER, TOKEN, client_of, jpeg_of, running_server
from tests.web.browsing import go_to, open_app, save_settings

MARKUP = "<img src=x onerror=alert(1)>"
START = datetime(2026, 3, 1, 14, 30, tzinfo=UTC)  # half an hour before midnight in the browser's zone
CROP = b64encode(jpeg_of(PIL.Image.fromarray(sample.plate(8)))).decode()


def post(server, *events):
    with client_of(server, headers=BEARER) as client:
        client.post("/v1/events", json=events).raise_for_status()


def event(text, minutes=0, **fields):
    time = (START + timedelta(minutes=minutes)).isoformat()
    usual = {"type": "seen", "source": "gate", "confidence": 0.99, "frames": 3, "box": [0, 0, 9, 9], "crop_jpeg": CROP}
    return usual | {"id": new_id(), "text": text, "first_time": time, "last_time": time} | fields


def test_the_list_is_live_and_searchable(context, server):
    page = open_app(context, f"{server.url}/#log")
    plates = page.locator("#events .plate")
    expect(page.locator("#no-events")).to_contain_text("No events yet")

    first = event("AB123CO")
    post(server, event("XY999", 60, source=MARKUP), first)
    expect(plates).to_have_text(["XY999", "AB123CO"])
    expect(page.locator("#events .facts").first).to_contain_text(MARKUP)
    post(server, first | {"type": "ended", "text": "AB123CD"}, event("", 1))
    expect(plates).to_have_text(["XY999", "Unreadable", "AB123CD"])

    page.fill("[name=plate]", "b-12 3")
    expect(plates).to_have_text(["AB123CD"])
    post(server, event("ZZ111", 2), event("B123", 3))
    expect(plates).to_have_text(["B123", "AB123CD"])
    page.fill("[name=plate]", "xy998")
    expect(page.locator("#no-events")).to_have_text("No event matches this search.")
    page.check("[name=near]")
    expect(plates).to_have_text(["XY999"])

    page.fill("[name=plate]", "")
    page.fill("[name=until]", "2026-03-01")
    expect(plates).to_have_text(["B123", "ZZ111", "Unreadable", "AB123CD"])
    page.fill("[name=until]", "")
    page.select_option("[name=source]", MARKUP)
    expect(plates).to_have_text(["XY999"])


def test_older_events_come_in_pages_with_their_crops_behind_a_token(context, tmp_path):
    with running_server(tmp_path, token=TOKEN) as server:
        post(server, *(event(f"AB{number}", number) for number in range(60)))
        page = open_app(context, f"{server.url}/#log")
        expect(page.get_by_role("alert")).to_contain_text("needs a token")

        save_settings(page, token=TOKEN)
        go_to(page, "Events")
        expect(page.locator("#events img").first).to_have_js_property("naturalWidth", sample.plate(8).shape[1])
        page.click("#more-events")
        expect(page.locator("#events .plate")).to_have_text([f"AB{number}" for number in reversed(range(60))])
        expect(page.locator("#more-events")).to_be_hidden()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")


def test_corrections_by_keyboard_become_training_data(context, server, tmp_path):
    post(server, event("PW482XT", 2, formatted="PW 482 XT"), event(sample.TEXT, 1), event("NOCROP1", crop_jpeg=None))
    page = open_app(context, f"{server.url}/#correct")
    first, second = page.locator("#cards input").nth(0), page.locator("#cards input").nth(1)
    expect(page.locator("#cards li")).to_have_count(2)

    first.fill("--")
    first.press("Enter")
    expect(page.locator("#cards .note").first).to_contain_text("letters and digits")
    first.fill("pw / 482 kt")
    first.press("Enter")
    expect(second).to_be_focused()
    page.keyboard.press("Enter")

    expect(page.locator("#cards .badge")).to_have_text(["Corrected", "Confirmed"])
    expect(page.locator("#saved")).to_contain_text("2 readings saved")
    labels = [one.plates[0] for one in load_dataset(tmp_path / "events-corrections").samples]
    assert [label.text for label in labels] == [sample.TEXT, sample.TEXT]
    assert labels[0].rows == ("PW", "482KT")

    go_to(page, "Events")
    expect(page.locator("#events .facts").first).to_contain_text("corrected from PW482XT")
    expect(page.locator("#events .plate").first).to_have_text(sample.TEXT)
    page.locator("#events a").first.click()
    expect(first).to_be_focused()
    expect(page.locator("#cards li")).to_have_count(1)


@pytest.mark.parametrize("width", [320, 768])
def test_no_page_scrolls_sideways(context, server, width):
    listed = {"plate": "AB123CD", "label": "x" * 200}
    post(server, event("W" * 64, source="y" * 200, watchlist=listed))
    page = open_app(context, server.url)
    page.set_viewport_size({"width": width, "height": 700})

    for name, content in [
        ("Events", "#events li"),
        ("Correct", "#cards li"),
        ("Settings", "#settings-form"),
        ("Scan", "#start"),
    ]:
        go_to(page, name)
        expect(page.locator(content)).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= width, name
