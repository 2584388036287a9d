"""`platewise visits`."""

import argparse
from fnmatch import fnmatchcase

from platewise.cli import complain
from platewise.cli.log_options import add_log_options, log_path, period, print_csv, print_json, unknown_sources
from platewise.events.database import Database
from platewise.events.keys import plate_key
from platewise.events.search import Query
from platewise.events.times import duration, local_time
from platewise.events.visits import Visit, Way, find_visits

_DIRECTIONS = ("left", "right", "up", "down", "towards", "away")
_COLUMNS = "{:12}  {:19}  {:19}  {:>9}  {}"


def configure(parser: argparse.ArgumentParser) -> None:
    add_log_options(parser)
    for side, verb in (("entry", "coming in"), ("exit", "going out")):
        parser.add_argument(
            f"--{side}", action="append", default=[], metavar="CAMERA", help=f"a camera that sees vehicles {verb}"
        )
        parser.add_argument(
            f"--{side}-direction", action="append", default=[], choices=_DIRECTIONS, help=f"a direction of {verb}"
        )
    parser.add_argument("--inside", action="store_true", help="only the vehicles that are inside now")
    parser.add_argument("--plate", metavar="TEXT", help="only this plate; * and ? are wildcards")
    parser.add_argument("--near", action="store_true", help="pair an exit with the one plate inside that is near it")


def run(args: argparse.Namespace) -> int:
    way_in = Way(tuple(args.entry), tuple(args.entry_direction))
    way_out = Way(tuple(args.exit), tuple(args.exit_direction))
    since, until = period(args)
    pattern = Query(args.plate).pattern
    with Database(log_path(args)) as database:
        if remark := unknown_sources(database, args.entry + args.exit):
            complain(remark)
        visits = (
            visit
            for visit in find_visits(database, way_in, way_out, near=args.near)
            if (visit.status == "inside" or not args.inside)
            and visit.touches(since, until)
            and (not pattern or fnmatchcase(plate_key(visit.text), pattern))
        )
        if args.json:
            print_json(map(Visit.to_dict, visits))
        elif args.csv:
            print_csv(map(Visit.to_dict, visits), list(Visit("left", "", None, None).to_dict()))
        else:
            print(_COLUMNS.format("Plate", "Entered", "Left", "Stay", "Status"))
            for visit in visits:
                times = (local_time(passage.time if passage else None) for passage in (visit.entry, visit.exit))
                stay = "-" if visit.seconds is None else duration(visit.seconds)
                print(_COLUMNS.format(visit.text, *times, stay, visit.status))
    return 0
