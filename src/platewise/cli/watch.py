"""`platewise watch`."""

import argparse
import json
import logging
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from platewise.cli import complain
from platewise.cli.camera_options import add_camera_options, camera_options
from platewise.cli.delivery_options import add_delivery_options, delivery_settings
from platewise.cli.options import add_pipeline_options
from platewise.errors import PlatewiseError
from platewise.results import Event, Message

if TYPE_CHECKING:
    from platewise.video.camera import Camera


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources", nargs="+", metavar="SOURCE", help="a video, a camera's URL, a webcam's number, or a TOML of cameras"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object for each event")
    parser.add_argument("--ended", action="store_true", help="also print each event's update when its vehicle has gone")
    parser.add_argument("--status", action="store_true", help="also print when a live source goes down or comes up")
    parser.add_argument("--draw", type=Path, metavar="FILE", help="write the video with its plates outlined")
    parser.add_argument(
        "--snapshot", type=Path, metavar="FILE", help="save a frame with its zones and a grid, and exit"
    )
    add_camera_options(parser)
    add_pipeline_options(parser)
    add_delivery_options(parser)


def run(args: argparse.Namespace) -> int:
    from platewise.monitoring.camera_files import load_posts
    from platewise.monitoring.monitor import Monitor

    logging.basicConfig(format="platewise: %(message)s")
    posts = load_posts(args.sources, camera_options(args) | {"draw": args.draw}, delivery_settings(args))
    if args.snapshot:
        return _save_snapshots([post.camera for post in posts], args.snapshot)
    failed, printer = False, _Printer(args)
    with Monitor(posts) as monitor, _stopping_on_signals(monitor.stop) as signals:
        for item in monitor:
            if isinstance(item, PlatewiseError):
                complain(item)
                failed = True
            else:
                printer.show(item)
    if signal.SIGINT in signals:
        raise KeyboardInterrupt
    return int(failed)


class _Printer:
    def __init__(self, args: argparse.Namespace) -> None:
        self._args = args
        self._announced: dict[str, str] = {}

    def show(self, message: Message) -> None:
        if not isinstance(message, Event):
            if self._args.status:
                self._print(message, f"{message.source} is {message.type.removeprefix('source_')}")
        elif message.type == "seen":
            self._announced[message.id] = message.text
            self._print(message, _describe(message))
        else:
            announced = self._announced.pop(message.id)
            correction = f"  (first read as {announced})" if announced != message.text else ""
            if self._args.ended or (correction and not self._args.json):
                self._print(message, _describe(message) + correction)

    def _print(self, message: Message, words: str) -> None:
        print(json.dumps(message.to_dict(), ensure_ascii=False) if self._args.json else words, flush=True)


def _describe(event: Event) -> str:
    if event.first_seconds is None:
        when = f"{event.first_time:%Y-%m-%d %H:%M:%S}"
    else:
        minutes, seconds = divmod(round(event.first_seconds, 1), 60)
        when = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:04.1f}"
    words = [when, f"{event.formatted or event.text or '(unreadable)':<12}", f"{event.confidence:.2f}", event.source]
    if event.vehicle:
        words.append(event.vehicle.kind)
    if event.type == "ended":
        seconds = (event.last_time - event.first_time).total_seconds()
        words.append(f"ended after {seconds:.1f} s" + (f", going {event.direction}" if event.direction else ""))
    if event.watchlist:
        words.append(f"on the watch list: {event.watchlist.label or event.watchlist.plate}")
    return "  ".join(words)


def _save_snapshots(cameras: Sequence["Camera"], path: Path) -> int:
    from platewise.errors import VideoError
    from platewise.video.snapshots import save_snapshot

    failed = False
    for number, camera in enumerate(cameras, 1):
        own = path if len(cameras) == 1 else path.with_stem(f"{path.stem}-{number}")
        try:
            save_snapshot(camera, own)
            print(f"{own}  {camera.name}")
        except VideoError as error:
            complain(error)
            failed = True
    return int(failed)


@contextmanager
def _stopping_on_signals(stop: Callable[[], None]) -> Iterator[list[int]]:
    """Yield the signals that have come. A second one of a kind ends the process at once."""
    received: list[int] = []

    def handle(number: int, _: object) -> None:
        received.append(number)
        signal.signal(number, signal.SIG_DFL)
        stop()

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
