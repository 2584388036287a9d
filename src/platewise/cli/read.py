"""`platewise read`."""

import argparse
import sys
from pathlib import Path

from platewise.cli import complain
from platewise.cli.options import add_pipeline_options, pipeline_options
from platewise.cli.plate_output import CsvOutput, JsonOutput, TableOutput
from platewise.cli.progress import progress
from platewise.errors import ImageError, OptionError
from platewise.results import Plate

STDIN = "-"

Outcome = tuple[str, list[Plate] | None, str | None]
"""A source, its plates, and what went wrong."""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("images", nargs="+", metavar="IMAGE", help="a picture, a folder of them, or - for stdin")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print JSON Lines, one line per picture")
    output.add_argument("--csv", action="store_true", help="print CSV, one row per plate")
    stages = parser.add_mutually_exclusive_group()
    stages.add_argument("--crops", action="store_true", help="each picture is one plate, already cut out")
    stages.add_argument("--no-read", action="store_true", help="find plates, but do not read them")
    parser.add_argument("--draw", type=Path, metavar="DIR", help="save copies with the plates outlined and captioned")
    add_pipeline_options(parser)


def run(args: argparse.Namespace) -> int:
    from platewise.imaging.decoding import MAX_BYTES, load_picture
    from platewise.imaging.files import find_images, name_copies
    from platewise.reading.drawing import save_drawing
    from platewise.reading.pipeline import Pipeline
    from platewise.reading.workers import map_in_order

    if args.no_read and (args.strict or args.pattern):
        raise OptionError("--strict and --pattern filter texts, and --no-read gives none")
    if args.crops and "vehicles" in pipeline_options(args):
        raise OptionError("--vehicles needs whole photos, and --crops says that these are plates alone")
    if args.images.count(STDIN) > 1:
        raise OptionError("stdin holds one picture, so - can be named only once")
    pipeline = Pipeline(**pipeline_options(args))
    sources = list(find_images(args.images, outside=args.draw))
    if not sources:
        raise ImageError(f"{', '.join(args.images)}: no pictures there")
    drawings = name_copies(sources, args.draw, (".jpg", ".jpeg", ".png")) if args.draw else {}

    def read(source: str) -> Outcome:
        plates = None
        try:
            picture = load_picture(sys.stdin.buffer.read(MAX_BYTES + 1) if source == STDIN else source, name=source)
            plates = pipeline.detect(picture) if args.no_read else pipeline.read(picture, crop=args.crops)
            if drawings:
                save_drawing(drawings[source], picture.rgb, plates)
        except (ImageError, OSError) as error:
            return source, plates, str(error)
        return source, plates, None

    output = _output(args, sources)
    results = map_in_order(read, sources, min(pipeline.threads, len(sources)))
    if args.crops and not drawings and STDIN not in sources:  # crops are so quick that they gain from batches
        results = map(_outcome, sources, pipeline.read_many(sources, crop=True))
    status = 0
    for source, plates, error in progress(results, len(sources), "picture"):
        if plates is not None:
            output.plates(source, plates)
        elif error:
            output.error(source, error)
        if error:
            complain(error)
            status = 1
    return status


def _outcome(source: str, found: list[Plate] | ImageError) -> Outcome:
    return (source, None, str(found)) if isinstance(found, ImageError) else (source, found, None)


def _output(args: argparse.Namespace, sources: list[str]) -> JsonOutput | CsvOutput | TableOutput:
    if args.json:
        return JsonOutput()
    with_vehicles = "vehicles" in pipeline_options(args)
    return CsvOutput(with_vehicles) if args.csv else TableOutput(sources, args.no_read, with_vehicles)
