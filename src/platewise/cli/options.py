"""The options of every command that reads plates."""

import argparse
from typing import Any

from platewise.reading.devices import DEVICES

_KEYWORDS = ("detector", "reader", "region", "strict", "pattern", "threshold", "threads", "vehicles", "device")


def add_pipeline_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading")
    group.add_argument(
        "--region",
        action="append",
        metavar="CODES",
        help="countries, states or groups whose formats settle close calls, as in br,eu or us-ca",
    )
    group.add_argument("--strict", action="store_true", help="give only texts that fit a format of --region")
    group.add_argument("--pattern", metavar="REGEX", help="give only texts that match this whole, without separators")
    group.add_argument("--threshold", type=float, metavar="SCORE", help="the least detector score, from 0 to 1")
    group.add_argument("--detector", metavar="MODEL", help="a model folder or Hugging Face id")
    group.add_argument("--reader", metavar="MODEL", help="a model folder or Hugging Face id, or tesseract")
    group.add_argument("--vehicles", metavar="MODEL", help="find vehicles first, as with facebook/detr-resnet-50")
    add_hardware_options(group)


def add_hardware_options(group: argparse._ActionsContainer) -> None:
    group.add_argument("--threads", type=int, metavar="N", help="how many cores to use (default: all)")
    group.add_argument(
        "--device", choices=DEVICES, type=str.lower, metavar="NAME", help=f"{', '.join(DEVICES)} (default: cpu)"
    )


def pipeline_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords for `Pipeline` that the user gave."""
    given = {name: getattr(args, name, None) for name in _KEYWORDS}
    return {name: value for name, value in given.items() if value is not None and value is not False}
