"""The options that say how to watch a camera, shared by `watch`, `serve` and `batch`."""

import argparse
from typing import Any

from platewise.cli.options import pipeline_options
from platewise.video.camera import DEFAULT_COOLDOWN, DEFAULT_RATE


def add_camera_options(parser: argparse.ArgumentParser, *, named: bool = True) -> None:
    group = parser.add_argument_group("cameras")
    if named:
        group.add_argument("--name", default="", help="what events call the source (default: its file or URL)")
    group.add_argument(
        "--zone",
        action="append",
        default=[],
        metavar="NUMBERS",
        help="look only within left,top,right,bottom or a polygon's x,y x,y ..., in pixels or %%; may be repeated",
    )
    group.add_argument(
        "--rate",
        type=float,
        default=DEFAULT_RATE,
        metavar="N",
        help="searches a second while something moves; raise it for fast traffic (default: %(default)g)",
    )
    group.add_argument(
        "--cooldown",
        type=float,
        default=DEFAULT_COOLDOWN,
        metavar="SECONDS",
        help="a plate that is back within this time gives no new event (default: %(default)g)",
    )


def camera_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords for `Camera`, with those of `add_pipeline_options`."""
    own = {name: getattr(args, name) for name in ("name", "zone", "rate", "cooldown")}
    return own | {"reading": pipeline_options(args)}
