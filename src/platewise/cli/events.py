"""`platewise events`."""

import argparse
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

from platewise.cli import complain
from platewise.cli.csv_output import VEHICLE_COLUMNS, vehicle_cells
from platewise.cli.log_options import add_log_options, log_path, period, print_csv, print_json, unknown_sources
from platewise.errors import OptionError
from platewise.events import outbox
from platewise.events.database import Database, default_database
from platewise.events.erasure import erase_plate
from platewise.events.log import crop_of
from platewise.events.search import Entry, Query, search_all
from platewise.events.times import local_time

_SCREENFUL = 50
_CSV_COLUMNS = (
    *("first_time", "last_time", "source", "text", "formatted", "region", "confidence", "direction", "frames"),
    *("first_seconds", "last_seconds", "left", "top", "right", "bottom"),
    *("watchlist_plate", "watchlist_label", "watchlist_match", "corrected_from", "type", "id"),
)


def configure(parser: argparse.ArgumentParser) -> None:
    add_log_options(parser)
    parser.add_argument("--plate", metavar="TEXT", help="a plate in any spelling; * and ? are wildcards")
    parser.add_argument("--near", action="store_true", help="also find plates that are one character off")
    parser.add_argument("--source", action="append", default=[], metavar="NAME", help="only this camera; repeatable")
    parser.add_argument("--listed", action="store_true", help="only events that matched the watch list")
    parser.add_argument(
        "--limit", type=int, metavar="N", help=f"only the newest N (default: {_SCREENFUL}, but all in an export)"
    )
    parser.add_argument("--crops", type=Path, metavar="FOLDER", help="also save each event's crop there, as ID.jpg")
    parser.add_argument("--vehicle-columns", action="store_true", help="add each event's vehicle to the CSV")
    instead = parser.add_argument_group("instead of searching").add_mutually_exclusive_group()
    instead.add_argument("--erase", metavar="PLATE", help="remove all records of this plate for good")
    instead.add_argument("--outbox", action="store_true", help="count the messages that wait for each receiver")
    instead.add_argument("--discard", metavar="RECEIVER", help="give up on the messages for a receiver in --outbox")


def run(args: argparse.Namespace) -> int:
    query = Query(args.plate, args.near, tuple(args.source), *period(args), args.listed)
    if args.erase is not None or args.outbox or args.discard:
        if query != Query() or args.limit is not None:
            raise OptionError("--erase, --outbox and --discard cannot be narrowed by the options of a search")
        return _erase(log_path(args), args.erase) if args.erase is not None else _outbox(log_path(args), args.discard)
    if args.near and not args.plate:
        raise OptionError("--near needs --plate")
    if args.limit is not None and args.limit < 1:
        raise OptionError("--limit must be 1 or more")
    with Database(log_path(args)) as database:
        if args.source and (remark := unknown_sources(database, args.source)):
            complain(remark)
        _show(database, query, args)
    return 0


def _show(database: Database, query: Query, args: argparse.Namespace) -> None:
    limit = args.limit or (None if args.json or args.csv or args.crops else _SCREENFUL)
    matches = search_all(database, query, first_page=limit and limit + 1)
    entries: Iterable[Entry] = islice(matches, limit)
    if args.crops:
        entries = _saving_crops(entries, database, args.crops)
    events = (entry.fields for entry in entries)
    if args.json:
        print_json(events)
    elif args.csv:
        print_csv(map(_flattened, events), (*_CSV_COLUMNS, *(VEHICLE_COLUMNS if args.vehicle_columns else ())))
    else:
        shown = 0
        for event in events:
            print(_line(event))
            shown += 1
        if not shown:
            complain("no event matches")
        elif not args.limit and next(matches, None):
            complain(f"these are the newest {shown}; --limit, --csv or --json gives more")


def _saving_crops(entries: Iterable[Entry], database: Database, folder: Path) -> Iterator[Entry]:
    folder.mkdir(parents=True, exist_ok=True)
    for entry in entries:
        with database.reading() as sql:
            if jpeg := crop_of(sql, entry.fields["id"]):
                (folder / f"{entry.fields['id']}.jpg").write_bytes(jpeg)
        yield entry


def _line(event: dict[str, Any]) -> str:
    time = local_time(datetime.fromisoformat(event["first_time"]))
    line = f"{time}  {event['formatted'] or '(unreadable)':12}  {event['confidence']:.2f}  {event['source']}"
    if vehicle := event.get("vehicle"):
        line += f"  {vehicle['kind']}"
    if event["direction"]:
        line += f"  {event['direction']}"
    if listed := event["watchlist"]:
        line += f"  [{'near ' * (listed['match'] == 'near')}listed: {listed['label'] or listed['plate']}]"
    return line


def _flattened(event: dict[str, Any]) -> dict[str, Any]:
    listed = {f"watchlist_{part}": (event["watchlist"] or {}).get(part) for part in ("plate", "label", "match")}
    box = dict(zip(("left", "top", "right", "bottom"), event["box"], strict=True))
    return event | listed | box | vehicle_cells(event)


def _erase(log: Path, plate: str) -> int:
    from platewise.server.corrections import Corrections

    with Database(log) as database:
        erased = erase_plate(database, plate)
        misread = sum(1 for _ in search_all(database, Query(plate, near=True)))
    corrections = Corrections(log).erase(plate, erased.event_ids)
    print(f"{log}: erased {erased.events} events, {erased.undelivered} undelivered messages, {corrections} corrections")
    if misread:
        complain(f"{misread} events are one character off, and may be misreadings: see --plate with --near")
    # Runs without --log keep their outbox there.
    if (default := default_database()).exists() and not default.samefile(log):
        return _erase(default, plate)
    return 0


def _outbox(log: Path, discard: str | None) -> int:
    with Database(log) as database, database.writing() as sql:
        if discard and not outbox.discard(sql, discard):
            raise OptionError(f"no message waits for {discard}; name a receiver as --outbox prints it")
        waiting = outbox.waiting(sql)
    print("\n".join(f"{count:8}  {receiver}" for receiver, count in waiting.items()) or "The outbox is empty.")
    return 0
