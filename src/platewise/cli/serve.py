"""`platewise serve`."""

import argparse
import logging
import os
import signal
import sys
from contextlib import ExitStack
from pathlib import Path

from platewise.cli.camera_options import add_camera_options, camera_options
from platewise.cli.delivery_options import add_delivery_options, delivery_settings
from platewise.cli.options import add_pipeline_options, pipeline_options
from platewise.server.settings import DEFAULT_MAX_UPLOAD_MB, DEFAULT_PORT, DEFAULT_QUEUE_SIZE, ServerSettings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on; any other needs a token")
    parser.add_argument("--port", type=int, default=DEFAULT_PORT, help="0 takes a free one (default: %(default)s)")
    parser.add_argument("--token", help="what callers must send (default: $PLATEWISE_TOKEN, which ps does not show)")
    parser.add_argument(
        "--read-without-token", action="store_true", help="let anyone have a picture read; the log stays guarded"
    )
    parser.add_argument(
        "--allow-origin", action="append", default=[], metavar="URL", help="a website whose pages may call; repeatable"
    )
    parser.add_argument("--tls-cert", type=Path, metavar="FILE", help="serve HTTPS with this PEM certificate")
    parser.add_argument("--tls-key", type=Path, metavar="FILE", help="its private key, if that is a file of its own")
    parser.add_argument(
        "--queue",
        type=int,
        default=DEFAULT_QUEUE_SIZE,
        metavar="N",
        help="answer 503 while this many pictures are under way (default: %(default)s)",
    )
    parser.add_argument(
        "--max-upload",
        type=float,
        default=DEFAULT_MAX_UPLOAD_MB,
        metavar="MB",
        help="answer 413 to a larger request (default: %(default)s)",
    )
    parser.add_argument(
        "--watch",
        nargs="+",
        action="extend",
        default=[],
        metavar="SOURCE",
        help="also watch these cameras, videos or TOML files of cameras",
    )
    parser.add_argument(
        "--review", type=Path, metavar="DIR", help="show this output of `platewise label` in the app's Correct page"
    )
    add_camera_options(parser)
    add_pipeline_options(parser)
    add_delivery_options(parser)


def run(args: argparse.Namespace) -> int:
    from platewise.server.listening import open_server

    logging.basicConfig(format="platewise: %(message)s")
    with ExitStack() as running:
        server = running.enter_context(open_server(_settings(args)))
        # uvicorn raises the signal again when it has stopped, which by default would skip the flush.
        signal.signal(signal.SIGTERM, lambda *_: server.stop())
        delivery = server.services.settings.delivery
        if args.watch:
            from platewise.monitoring.camera_files import load_posts
            from platewise.monitoring.monitor import monitor_in_background

            posts = load_posts(args.watch, camera_options(args), delivery)
            server.metrics.feeds = running.enter_context(monitor_in_background(posts)).feeds
        print(f"Serving on {server.url}\nEvents are kept in {delivery.log}", file=sys.stderr, flush=True)
        server.run()
    return 0


def _settings(args: argparse.Namespace) -> ServerSettings:
    return ServerSettings(
        host=args.host,
        port=args.port,
        token=os.environ.get("PLATEWISE_TOKEN") or None if args.token is None else args.token,
        read_without_token=args.read_without_token,
        allow_origins=tuple(args.allow_origin),
        certfile=args.tls_cert,
        keyfile=args.tls_key,
        queue_size=args.queue,
        max_upload_mb=args.max_upload,
        reading=pipeline_options(args),
        delivery=delivery_settings(args),
        review=args.review,
    )
