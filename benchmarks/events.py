"""Times searching, writing and erasing in a large event log.

python benchmarks/events.py [--events 1000000] [--log FILE]

Filling the log takes most of the time; a FILE that exists is used as it is.
"""

import argparse
import random
import statistics
import string
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from platewise.events import key_blocks
from platewise.events.database import Database
from platewise.events.dispatcher import Dispatcher
from platewise.events.erasure import erase_plate
from platewise.events.log import row_of
from platewise.events.search import Query, search
from platewise.events.settings import DeliverySettings
from platewise.events.visits import Way, find_visits
from platewise.results import Event, new_id

START = datetime(2025, 1, 1, tzinfo=UTC)
SOURCES = ("north-in", "north-out", "south-in", "south-out")
PAGE = 50
SEEN_AND_ENDED = 3


def made_up_event(number: int) -> Event:
    """Nearly every plate is different, and half share a province: the worst case for the indexes."""
    draw = random.Random(number)
    text = f"{draw.choice([34, draw.randrange(11, 99)])}{draw.choice(string.ascii_uppercase)}{draw.randrange(10**5):05}"
    seen = START + timedelta(seconds=30 * number)
    return Event(new_id(), "ended", draw.choice(SOURCES), text, 0.97, seen, seen, 12, (10, 20, 110, 45))


def fill(path: Path, count: int) -> None:
    """In bulk, which takes half the time of logging each message."""
    with Database(path, create=True) as database:
        for pragma in ("cache_size = -1000000", "synchronous = OFF", "secure_delete = OFF"):
            database.configure(pragma)
        numbers = range(1, count + 1)
        columns = list(row_of(made_up_event(0), 0, 0, None))
        insert = f"INSERT INTO events ({', '.join(columns)}) VALUES (:{', :'.join(columns)})"
        with database.writing() as sql:
            sql.executemany(insert, (row_of(made_up_event(n), n, SEEN_AND_ENDED, None) for n in numbers))
            sql.execute("UPDATE clock SET revision = ?", [count])
            key_blocks.refresh(sql, numbers)


def median_ms(work: Callable[[], object], repeats: int = 5) -> float:
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds) * 1000


def first_page(path: Path, query: Query) -> int:
    with Database(path) as database, database.reading() as sql:
        return len(search(sql, query, PAGE))


def time_searches(path: Path) -> None:
    plate, day = made_up_event(7).text, START + timedelta(days=2)
    searches = {
        "newest": Query(),
        "exact": Query(plate),
        "near": Query(plate[:-1] + "X", near=True),
        **{pattern: Query(pattern) for pattern in ("34A1*", "34A*", "3*", "9*ZZ", f"*{plate[-5:]}", "*Q?7?Z*")},
        **{pattern: Query(pattern) for pattern in ("*343434*", "34*4?3?33", "*3*4*3*4*3*4*3", "?????????")},
        "one source, one day": Query(sources=SOURCES[:1], since=day, until=day + timedelta(days=1)),
        "two sources": Query(sources=SOURCES[:2]),
        "wildcard and source": Query(f"*{plate[-5:]}", sources=SOURCES[:1]),
        "watch list, no match": Query(listed=True),
    }
    for name, query in searches.items():
        print(f"{name:28} {median_ms(partial(first_page, path, query)):7.1f} ms  {first_page(path, query):3} events")
    for typed in (plate, f"*{plate[-5:]}"):
        command = [sys.executable, "-m", "platewise", "events", path, "--plate", typed]
        whole = median_ms(partial(subprocess.run, command, check=True, capture_output=True))
        print(f"{'whole command, ' + typed:28} {whole:7.1f} ms")


def time_the_rest(path: Path) -> None:
    now = datetime.now(UTC)
    with Dispatcher(DeliverySettings(log=path)) as dispatcher:

        def send() -> None:
            crop = random.randbytes(5000)
            dispatcher.send(Event(new_id(), "seen", "yard", "AB123CD", 1, now, now, 1, (0, 0, 9, 9), crop_jpeg=crop))

        print(f"{'log one event with its crop':28} {median_ms(send, 200):7.1f} ms")
    with Database(path) as database:
        visits = find_visits(database, Way(SOURCES[::2]), Way(SOURCES[1::2]))
        print(f"{'pair all visits':28} {median_ms(lambda: sum(1 for _ in visits), 1):7.0f} ms")
        print(f"{'erase a plate':28} {median_ms(lambda: erase_plate(database, 'AB123CD'), 1):7.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--events", type=int, default=1_000_000)
    parser.add_argument("--log", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = args.log or Path(folder, "events.db")
        if not path.exists():
            print(f"Filled with {args.events:,} events in {median_ms(lambda: fill(path, args.events), 1) / 1000:.0f} s")
        print(f"{path.stat().st_size / 1e6:.0f} MB; each search opens the log and takes the newest {PAGE} matches")
        time_searches(path)
        time_the_rest(path)


if __name__ == "__main__":
    main()
