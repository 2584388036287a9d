"""Measures the web app in Chromium: its download, its frames a second, and how often it reads what Python reads.

python benchmarks/browser.py [--video FILE] [--photos FOLDER] [--region CODE] [--detector MODEL] [--reader MODEL]

The video plays as the camera, in real time, on the same cores as the app: once on a static host, and once on
`platewise serve`, whose headers allow threads. The app takes at most 20 frames a second, and each frame once.
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

import av
from playwright.sync_api import Browser

sys.path.insert(0, str(Path(__file__).parents[1]))  # for the tests' browser and servers

from platewise import Pipeline
from platewise.imaging.files import find_images
from platewise.server.webapp_export import export_webapp
from tests.server.running import running_server
from tests.web.browsing import chromium, open_app, read_photo, save_settings, static_host, write_camera

# The page redraws its outlines once for each frame that the worker has read.
COUNT_FRAMES = """
    window.frameTimes = [];
    const layer = document.getElementById("outlines");
    const replace = layer.replaceChildren.bind(layer);
    layer.replaceChildren = (...outlines) => { frameTimes.push(performance.now()); replace(...outlines); };
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--video", type=Path)
    parser.add_argument("--photos", type=Path)
    parser.add_argument("--region", default="")
    parser.add_argument("--detector")
    parser.add_argument("--reader")
    args = parser.parse_args()
    models = {"detector": args.detector, "reader": args.reader}
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        export_webapp(site := scratch / "site", **models)
        size = sum(path.stat().st_size for path in site.rglob("*") if path.is_file())
        print(f"download: {size / 1e6:.1f} MB, with no compression by the host")
        camera = args.video and write_camera(args.video, scratch / "camera.y4m")
        with chromium(camera) as browser, static_host(site) as static_url:
            if args.video:
                watch(browser, static_url, args.video, "static host")
                with running_server(scratch, reading=models) as server:
                    watch(browser, server.url, args.video, "platewise serve")
            if args.photos:
                pipeline = Pipeline(region=args.region, device="cpu-float", **models)
                compare(browser, static_url, list(find_images([args.photos])), pipeline, args.region)


def watch(browser: Browser, url: str, video: Path, host: str) -> None:
    with av.open(str(video)) as container:
        seconds, rate = container.duration / av.time_base, float(container.streams.video[0].average_rate)
    with browser.new_context(permissions=["camera"]) as context:
        began = time.perf_counter()
        page = open_app(context, url)
        print(f"{host}: ready in {time.perf_counter() - began:.1f} s")
        page.evaluate("navigator.serviceWorker.ready")
        page.evaluate(f"() => {{{COUNT_FRAMES}}}")
        page.click("#start")
        page.wait_for_timeout((seconds - 0.5) * 1000)  # before the video starts again
        times = page.evaluate("frameTimes")[1:]
        page.click("#stop")
        page.locator("#start").wait_for()
        slowest = min(
            sum(start < other <= start + 1000 for other in times) for start in times if start < times[-1] - 1000
        )
        print(f"  {(len(times) - 1) / (times[-1] - times[0]) * 1000:.1f} of the camera's {rate:.0f} frames a second")
        print(f"  {slowest} in the slowest second")
        print("  vehicles:", *reversed(page.locator("#entries .plate").all_inner_texts()))


def compare(browser: Browser, url: str, photos: list[str], pipeline: Pipeline, region: str) -> None:
    expected = [sorted(plate.text for plate in plates) for plates in pipeline.read_many(photos)]
    page = open_app(browser, url)
    save_settings(page, region=region)
    same, times = 0, []
    for photo, texts in zip(photos, expected, strict=True):
        events, milliseconds = read_photo(page, photo)
        times.append(milliseconds)
        if (found := sorted(event["text"] for event in events)) == texts:
            same += 1
        else:
            print(f"  {photo}: {found}, but in Python {texts}")
    print(f"photos: the same plates and texts as Python on {same} of {len(photos)} ({same / len(photos):.1%})")
    print(f"  median {statistics.median(times):.0f} ms from file to result, on one thread")


if __name__ == "__main__":
    main()
