"""What `events` and `visits` share: naming a log and a period, and printing records."""

import argparse
import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from platewise.cli.csv_output import csv_header, csv_line
from platewise.errors import OptionError
from platewise.events.database import Database, default_database
from platewise.events.search import source_names
from platewise.events.times import parse_time


def add_log_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("log", nargs="?", type=Path, metavar="LOG", help="the event log (default: the server's own)")
    parser.add_argument("--log", dest="named_log", type=Path, metavar="LOG", help="the same, as `watch` takes it")
    parser.add_argument("--since", metavar="TIME", help="as in 2026-03-01, '2026-03-01 14:30', today, 90m, 2h or 7d")
    parser.add_argument("--until", metavar="TIME", help="the same; a day is included whole")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print a JSON object on each line")
    output.add_argument("--csv", action="store_true", help="print CSV")


def log_path(args: argparse.Namespace) -> Path:
    if args.log and args.named_log:
        raise OptionError(f"name one log, not both {args.log} and {args.named_log}")
    return args.log or args.named_log or default_database()


def period(args: argparse.Namespace) -> tuple[datetime | None, datetime | None]:
    since = parse_time(args.since) if args.since else None
    until = parse_time(args.until, end=True) if args.until else None
    if since and until and since >= until:
        raise OptionError(f"--since {args.since} is not before --until {args.until}")
    return since, until


def unknown_sources(database: Database, names: Iterable[str]) -> str | None:
    """A remark on the names that the log has never seen, which are most likely mistyped."""
    with database.reading() as sql:
        known = source_names(sql)
    unknown = ", ".join(sorted(set(names) - set(known)))
    return f"{database.path} has no events from {unknown}; it has {', '.join(known) or 'none'}" if unknown else None


def print_json(records: Iterable[Mapping[str, Any]]) -> None:
    for record in records:
        print(json.dumps(record, ensure_ascii=False))


def print_csv(records: Iterable[Mapping[str, Any]], columns: Sequence[str]) -> None:
    print(csv_header(columns))
    for record in records:
        print(csv_line(record[column] for column in columns))
