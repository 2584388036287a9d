"""The camera and photos, as a user meets them."""

from base64 import b64encode

import pytest
from playwright.sync_api import expect

import platewise
from tests import sample
from tests.server.running import client_of
from tests.video.clips import at_rate, driving, write_clip
from tests.web.browsing import go_to, open_app, write_camera

A, B = "KT482AB", "MX905LR"


@pytest.fixture
def two_cars(camera_file, tmp_path):
    scene = driving((A, {0: 200, 3: 440}), (B, {3.5: 440, 6.5: 200}))
    write_camera(write_clip(tmp_path / "clip.mp4", scene, at_rate(7)), camera_file)


def stop(page):
    page.click("#stop")
    expect(page.locator("#start")).to_be_focused()
    expect(page.locator("#entries li[data-type=seen]")).to_have_count(0)


def test_each_vehicle_is_outlined_listed_and_sent_once_without_pictures(context, server, two_cars):
    requests = []
    context.on("request", lambda request: requests.append(request.url.removeprefix("blob:")))
    page = open_app(context, server.url)
    page.click("#start")

    expect(page.locator(".outline")).to_have_text(A)
    outline, video = page.evaluate(
        "['.outline', 'video'].map((name) => document.querySelector(name).getBoundingClientRect())"
    )
    assert (outline["y"] + outline["height"] / 2 - video["y"]) / video["height"] == pytest.approx(220 / 360, abs=0.02)
    go_to(page, "Events")  # the camera goes on
    expect(page.locator("#events .plate")).to_have_text([B, A])
    go_to(page, "Scan")
    stop(page)

    expect(page.locator("#entries .badge")).to_have_text(["Sent", "Sent"])
    with client_of(server) as client:
        events = client.get("/v1/events").json()["events"]
    assert [(one["text"], one["type"], one["crop_url"]) for one in events] == [(B, "ended", None), (A, "ended", None)]
    assert all(url.startswith(server.url) for url in requests)
    assert page.evaluate("document.querySelector('video').srcObject.active") is False


def test_the_toll_gate_offline(context, static_url, camera_file, shared):
    video = shared / "data" / "toll-gate.mp4"
    expected = sorted(event.text for event in platewise.watch(video) if event.type == "seen")
    write_camera(video, camera_file)
    page = open_app(context, static_url)
    expect(page.locator("#offline-state")).to_have_text("Ready to work offline.")
    context.set_offline(True)
    page = open_app(context, static_url)

    page.click("#start")
    page.wait_for_function("() => document.querySelector('video').currentTime > 18")
    stop(page)

    assert expected
    assert sorted(page.locator("#entries .plate").all_inner_texts()) == expected


def test_a_blocked_camera_is_explained_and_can_be_tried_again(context, static_url, two_cars):
    context.clear_permissions()
    context.grant_permissions([])
    page = open_app(context, static_url)
    page.click("#start")
    expect(page.get_by_role("alert")).to_contain_text("Camera access is blocked")

    context.grant_permissions(["camera"])
    page.click("#start")
    expect(page.locator("#stop")).to_be_visible()
    expect(page.get_by_role("alert")).to_be_hidden()


def test_bad_files_are_named_and_the_others_read(context, static_url):
    page = open_app(context, static_url)
    files = {"<b>notes.jpg": b"words", "car.jpg": sample.CAR.read_bytes(), "empty.jpg": b""}
    page.set_input_files(
        "#files", [{"name": name, "mimeType": "image/jpeg", "buffer": data} for name, data in files.items()]
    )

    expect(page.get_by_role("alert")).to_contain_text("<b>notes.jpg: not a picture")
    expect(page.get_by_role("alert")).to_contain_text("empty.jpg: not a picture")
    expect(page.locator("#entries .plate")).to_have_text([sample.TEXT])
    expect(page.locator("#delivery")).to_contain_text("Kept on this device")
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(["Scan", "Settings"])


def test_a_photo_dropped_while_the_camera_runs_takes_its_place(context, static_url, two_cars):
    page = open_app(context, static_url)
    page.click("#start")
    go_to(page, "Settings")
    page.evaluate(
        """(encoded) => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([Uint8Array.from(atob(encoded), (byte) => byte.charCodeAt(0))], "car.jpg"));
            document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }""",
        b64encode(sample.CAR.read_bytes()).decode(),
    )

    expect(page.locator("#caption")).to_have_text("1 plate in car.jpg")
    expect(page.locator(".outline")).to_be_visible()
    assert page.evaluate("document.querySelector('video').srcObject.active") is False


@pytest.mark.parametrize("lost", ["generated/reader.onnx", "engine/text/ctc.js", "engine/worker.js", "ui/store.js"])
def test_a_broken_download_is_reported(context, static_url, lost):
    context.route(f"**/{lost}", lambda route: route.fulfill(status=404))
    page = open_app(context, static_url)

    expect(page.get_by_role("alert")).to_contain_text("start")
    expect(page.locator("#start")).to_be_hidden()
