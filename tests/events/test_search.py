import random
from datetime import timedelta
from fnmatch import fnmatchcase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from platewise.errors import OptionError
from platewise.events import search
from platewise.events.database import Database
from platewise.events.search import Query, changes, current_revision, source_names
from platewise.results import WatchMatch
from platewise.text.spelling import edit_distance
from tests.events.samples import NOON, event, logged, texts, write_log

SIGNS = "AB2京ক"


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    plates = ["AB123CD", "AB128CD", "KO1234", "京A12345", "", "AB123CD"]
    events = [event(text, minute=i, source=["in", "out"][i % 2]) for i, text in enumerate(plates)]
    events.append(event("ZZ999", minute=-1, source="yard", watchlist=WatchMatch("ZZ999")))
    return write_log(tmp_path_factory.mktemp("small") / "events.db", events)


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """More than a page of similar plates, many at the same time; and their texts, newest first."""
    draw = random.Random(0)
    plates = ["".join(draw.choices(SIGNS, k=draw.randint(1, 6))) for _ in range(2100)]
    events = [event(text, minute=i // 300) for i, text in enumerate(plates)]
    return write_log(tmp_path_factory.mktemp("crowded") / "events.db", events), plates[::-1]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ({"plate": "ab-123 cd"}, ["AB123CD", "AB123CD"]),
        ({"plate": "k0 i234"}, ["KO1234"]),
        ({"plate": "AB123"}, []),
        ({"plate": "*234*"}, ["京A12345", "KO1234"]),
        ({"plate": "ab 12? cd", "sources": ("out",)}, ["AB123CD", "AB128CD"]),
        ({"plate": "AB12CD", "near": True, "sources": ("in",)}, ["AB123CD"]),
        ({"plate": "沪A12345", "near": True}, ["京A12345"]),
        ({"plate": ""}, [""]),
        ({"plate": "A' OR 1=1 --"}, []),
        ({"plate": "[A-Z]*"}, []),
        ({"sources": ("yard", "in"), "until": NOON + timedelta(minutes=2)}, ["AB123CD", "ZZ999"]),
        ({"since": NOON + timedelta(minutes=4)}, ["AB123CD", ""]),
        ({"listed": True}, ["ZZ999"]),
        ({"listed": True, "plate": "*9"}, ["ZZ999"]),
        ({"listed": True, "plate": "AB123CD"}, []),
    ],
)
def test_queries(small, query, found):
    assert texts(small, **query) == found


@pytest.mark.parametrize("query", [{"plate": "--"}, {"plate": "A*", "near": True}, {"plate": "A" * 65}])
def test_senseless_queries_are_refused(query):
    with pytest.raises(OptionError):
        Query(**query)


def test_pages_neither_repeat_nor_skip(crowded):
    log, plates = crowded
    assert texts(log) == plates


@given(st.text(SIGNS + "*?", min_size=1, max_size=6) | st.text("A*?", min_size=1, max_size=6))
def test_wildcards_agree_with_fnmatch(crowded, pattern):
    log, plates = crowded
    assert texts(log, plate=pattern) == [plate for plate in plates if fnmatchcase(plate, pattern)]


def test_a_pattern_that_most_events_match(crowded, monkeypatch):
    log, plates = crowded
    monkeypatch.setattr(search, "_MANY_EVENTS", 10)
    assert texts(log, plate="*A*") == [plate for plate in plates if "A" in plate]


def test_wildcards_follow_a_change_of_text_and_survive_many_stars(log):
    write_log(log, [event("AB1", id="a"), event("A" * 60), event("XY2", id="a", type="ended")])
    assert [texts(log, plate=pattern) for pattern in ("*B*", "*Y*", "*A" * 30 + "*Z")] == [[], ["XY2"], []]


@given(st.text(SIGNS + "X", min_size=1, max_size=7))
def test_near_agrees_with_edit_distance(crowded, typed):
    log, plates = crowded
    assert texts(log, plate=typed, near=True) == [plate for plate in plates if edit_distance(plate, typed) <= 1]


def test_changes_include_updates_of_old_events(log):
    write_log(log, [event("A1", id="a"), event("B2", minute=1)])
    with Database(log) as database:
        with database.reading() as sql:
            revision = current_revision(sql)
        write_log(log, [event("A1", id="a", type="ended")])
        with database.reading() as sql:
            assert [entry.fields for entry in changes(sql, Query(), 10, revision)] == logged(log, plate="A1")


def test_source_names(small):
    with Database(small) as database, database.reading() as sql:
        assert source_names(sql) == ["in", "out", "yard"]
