"""`platewise batch`."""

import argparse
import signal
import sys
from collections.abc import Iterator
from typing import Any

from platewise.cli import complain
from platewise.cli.camera_options import add_camera_options
from platewise.cli.numbers import not_negative
from platewise.cli.options import add_pipeline_options, pipeline_options
from platewise.cli.progress import progress, say

_MOST_COMPLAINTS = 20


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE", help="a folder, a list of files (- for stdin), or s3://BUCKET/PATH")
    parser.add_argument("out", metavar="OUT", help="a folder, or s3://BUCKET/PATH; name it again to resume")
    parser.add_argument("--ray", metavar="ADDRESS", help="read on this Ray cluster: its head's HOST:PORT, or auto")
    parser.add_argument("--crops", action="store_true", help="each photo is one plate, already cut out")
    parser.add_argument("--retry-errors", action="store_true", help="read again the files that have an error row")
    parser.add_argument(
        "--save-every",
        type=not_negative,
        default=30.0,
        metavar="SECONDS",
        help="how often to write a Parquet file; a kill costs this much work (default: %(default)g)",
    )
    add_pipeline_options(parser)
    add_camera_options(parser, named=False)


def run(args: argparse.Namespace) -> int:
    from platewise.archive.running import batch

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a scheduler's stop saves the rows, as Ctrl-C does
    own = ("ray", "crops", "retry_errors", "save_every", "zone", "rate", "cooldown")
    options = {name: getattr(args, name) for name in own} | pipeline_options(args)
    summary = batch(args.source, args.out, progress=_reported, **options)
    report = f"{args.out}: {summary.read:,} read, {summary.errors:,} of them with an error"
    if summary.skipped:
        report += f"; {summary.skipped:,} read before, {summary.earlier_errors:,} of them with an error"
    say(report, sys.stderr)
    return int(summary.errors > 0)


def _reported(rows: Iterator[dict[str, Any]], total: int) -> Iterator[dict[str, Any]]:
    errors = 0
    for row in progress(rows, total, "file"):
        if row["error"]:
            errors += 1
            if errors <= _MOST_COMPLAINTS:
                complain(row["error"])
            elif errors == _MOST_COMPLAINTS + 1:
                complain("further errors are only in the results' error column")
        yield row
