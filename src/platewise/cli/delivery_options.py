"""The options that say where events go, shared by `watch` and `serve`."""

import argparse
import os
from pathlib import Path

from platewise.events.settings import DeliverySettings


def add_delivery_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("delivery")
    group.add_argument("--log", type=Path, metavar="FILE", help="keep events and crops in this SQLite file")
    group.add_argument("--keep-days", type=float, metavar="DAYS", help="remove events older than this from the log")
    group.add_argument(
        "--webhook", action="append", default=[], metavar="URL", help="POST each message here; may be repeated"
    )
    group.add_argument(
        "--webhook-secret",
        metavar="SECRET",
        help="the key of webhook signatures (default: $PLATEWISE_WEBHOOK_SECRET, or one made for this user)",
    )
    group.add_argument(
        "--mqtt",
        metavar="URL",
        help="publish to mqtt[s]://[user[:password]@]host[:port][/topic]; $PLATEWISE_MQTT_PASSWORD works too",
    )
    group.add_argument("--watchlist", type=Path, metavar="FILE", help="mark events whose plate is in this text or CSV")
    group.add_argument(
        "--watchlist-near", action="store_true", help="also mark plates that are one character off (not for gates)"
    )


def delivery_settings(args: argparse.Namespace) -> DeliverySettings:
    return DeliverySettings(
        log=args.log,
        keep_days=args.keep_days,
        webhook=args.webhook,
        webhook_secret=args.webhook_secret or os.environ.get("PLATEWISE_WEBHOOK_SECRET") or None,
        mqtt=args.mqtt,
        watchlist=args.watchlist,
        watchlist_near=args.watchlist_near,
    )
