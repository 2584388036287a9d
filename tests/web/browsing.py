"""Real Chromium, a video as its camera, and a static host. benchmarks/browser.py uses these too."""

import shutil
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import av
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
LAN_HOST = "gate.test"
"""A name of loopback that the browser trusts no more than a machine on the local network."""
expect.set_options(timeout=30_000)


@contextmanager
def chromium(camera=None):
    """`camera` is a file from `write_camera`, which plays in a loop whenever a page opens the camera."""
    flags = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={camera}"] if camera else []
    flags.append(f"--host-resolver-rules=MAP {LAN_HOST} 127.0.0.1")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=flags) as browser:
        yield browser


def write_camera(video, path):
    """Chromium's fake camera takes raw frames."""
    with av.open(str(video)) as source, av.open(str(path), "w", "yuv4mpegpipe") as target:
        clip = source.streams.video[0]
        stream = target.add_stream(
            "rawvideo",
            round(float(clip.average_rate)),
            width=clip.codec_context.width,
            height=clip.codec_context.height,
        )
        stream.codec_context.pix_fmt = "yuv420p"
        for number, frame in enumerate(source.decode(clip)):
            frame.pts, frame.time_base = number, 1 / stream.codec_context.framerate
            target.mux(stream.encode(frame))
    return path


class Files(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def hosting(handler):
    """Yields the address of a server on loopback."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def static_host(folder, handler=Files):
    """It sends no special headers, so the app gets no threads."""
    return hosting(partial(handler, directory=folder))


def open_app(context, url):
    page = context.new_page()
    page.goto(url)
    page.locator("body:not([data-mode=loading])").wait_for(timeout=60_000)
    return page


def go_to(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).click()
    expect(page).to_have_title(f"{name} · platewise")


def save_settings(page, crops=False, region="", **fields):
    """Returns the element that tells the outcome."""
    go_to(page, "Settings")
    for name, value in fields.items():
        page.fill(f"#settings [name={name}]", value)
    page.set_checked("[name=sendCrops]", crops)
    page.select_option("[name=region]", region)
    page.click("#settings-form button")
    return page.locator("#settings-outcome")


def read_photo(page, path):
    """What the app's worker makes of a file, as `event` fields, and how many milliseconds that took."""
    if not page.locator("#probe").count():
        page.evaluate(
            "document.body.append(Object.assign(document.createElement('input'), {id: 'probe', type: 'file'}))"
        )
    page.set_input_files("#probe", path)
    return page.evaluate(
        """async () => {
            const { engine } = await import("./ui/engine.js");
            const began = performance.now();
            const { reports } = await engine("readPhoto", document.getElementById("probe").files[0], 0);
            const events = reports.map(({ event }) => event).filter(({ type }) => type === "seen");
            return [events, performance.now() - began];
        }"""
    )
