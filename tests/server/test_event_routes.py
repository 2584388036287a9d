import json
from dataclasses import replace
from pathlib import Path

import pytest

from platewise.cli import main
from platewise.datasets.loading import load_dataset
from platewise.events import dispatcher
from platewise.events.database import Database
from platewise.events.dispatcher import Dispatcher
from platewise.events.settings import DeliverySettings
from platewise.results import SourceStatus, WatchMatch
from platewise.server.corrections import Corrections
from platewise.server.routes import schemas
from tests.events.receivers import HttpReceiver
from tests.events.samples import JPEG, event, eventually, texts, write_log
from tests.server.running import TOKEN, client_of, jpeg_of, running_server


@pytest.fixture
def own(tmp_path):
    """A client of a server with an empty log."""
    with running_server(tmp_path) as server, client_of(server) as client:
        yield client


def post(client, *messages):
    return client.post("/v1/events", json=[message.to_dict(crop=True) for message in messages])


def found(client, **params):
    return [one["text"] for one in client.get("/v1/events", params=params).json()["events"]]


def test_the_described_schema_is_the_events_own():
    assert set(schemas.PostedEvent.model_fields) == {*event().to_dict(crop=True), "vehicle"}
    assert set(schemas.PostedStatus.model_fields) == set(SourceStatus("source_up", "gate").to_dict())


def test_each_id_and_type_is_taken_once(client):
    seen = event("ONCE1", crop_jpeg=JPEG, watchlist=WatchMatch("ONCE1", "Flat 4"))
    ended = replace(seen, type="ended", direction="left", crop_jpeg=None)
    assert client.post("/v1/events", json=seen.to_dict(crop=True)).json() == {"accepted": 1, "duplicates": 0}
    assert post(client, seen, ended, ended).json() == {"accepted": 1, "duplicates": 2}
    [shown] = client.get("/v1/events?plate=once-1").json()["events"]
    assert shown == client.get(f"/v1/events/{seen.id}").json()
    crop = client.get(shown.pop("crop_url"))
    assert (crop.content, crop.headers["Content-Type"]) == (JPEG, "image/jpeg")
    assert shown == ended.to_dict() | {"corrected_from": None}


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"version": 2}, "version"),
        ({"id": "../up"}, "id"),
        ({"type": "parked"}, "type"),
        ({"first_time": "2026-03-01T12:00:00"}, "timezone"),
        ({"last_time": "0001-01-01T00:00:00Z"}, "year"),
        ({"confidence": 2}, "confidence"),
        ({"box": [0, 0, 1, float("nan")]}, "box"),
        ({"source": "\x1b[2J"}, "source"),
        ({"text": "\ud800"}, "JSON"),
        ({"crop_jpeg": "PHN2Zz4="}, "not a JPEG"),
    ],
)
def test_a_malformed_event_is_refused_with_its_batch(client, change, reason):
    body = json.dumps([event("BATCH1").to_dict(), event().to_dict() | change])
    response = client.post("/v1/events", content=body, headers={"Content-Type": "application/json"})
    assert response.status_code == 422 and reason in response.json()["detail"]
    assert found(client, plate="BATCH1") == []


def test_a_file_saved_with_a_byte_order_mark_is_taken(client):
    body = json.dumps([event().to_dict()]).encode("utf-8-sig")
    assert client.post("/v1/events", content=body, headers={"Content-Type": "application/json"}).json()["accepted"] == 1


def test_too_much_at_once(client):
    assert post(client, *[event()] * 101).status_code == 422
    assert client.post("/v1/events", json={"text": "x" * 8_000_000}).status_code == 413


def test_search_and_paging(own):
    post(own, *(event(f"AB{i}", minute=i // 2, source=f"cam {i % 2}") for i in range(5)))
    assert found(own, plate="ab?", source="cam 1", since="", until="") == ["AB3", "AB1"]
    assert found(own, plate="XB2", near=True) == ["AB2"]
    assert found(own, since="2026-03-01T13:01:00+01:00", until="2026-03-01T12:02:00Z") == ["AB3", "AB2"]
    assert len(own.get("/v1/events?since=2026-03-01T13:01:00.000+01:00").json()["events"]) == 3
    assert len(found(own, source=["cam 0", "cam 1"])) == len(found(own, source="")) == 5
    assert own.get("/v1/events?text=AB1").json()["detail"].startswith("query.text: ")
    assert own.get("/v1/sources").json() == {"sources": ["cam 0", "cam 1"]}
    assert own.get("/v1/events?plate=A*&near=true").status_code == 400
    pages, cursor = [], ""
    while cursor is not None:
        page = own.get("/v1/events", params={"limit": 2, "cursor": cursor}).json()
        pages.append([one["text"] for one in page["events"]])
        cursor = page["next"]
    assert pages == [["AB4", "AB3"], ["AB2", "AB1"], ["AB0"]]


def test_following_live_misses_nothing_that_another_process_logs(own, tmp_path):
    old = event("OLD1")
    post(own, old)
    revision = own.get("/v1/events").json()["revision"]
    write_log(tmp_path / "events.db", [event("A1", minute=9), replace(old, type="ended"), event("B2", minute=-9)])
    polls = []
    for _ in range(3):
        page = own.get("/v1/events", params={"after": revision, "limit": 2}).json()
        polls.append([one["text"] for one in page["events"]])
        revision = page["revision"]
    assert polls == [["A1", "OLD1"], ["B2"], []]


def test_a_busy_log_asks_the_sender_to_try_again(tmp_path, monkeypatch):
    monkeypatch.setattr(dispatcher, "WRITE_PATIENCE_SECONDS", 0.02)
    with running_server(tmp_path) as server, client_of(server) as client:
        with Database(tmp_path / "events.db") as other, other.writing():
            assert post(client, event()).status_code == 503
        assert post(client, event()).status_code == 200


def test_another_machines_webhook_is_logged_marked_and_passed_on(tmp_path):
    (tmp_path / "list.txt").write_text("AB123CD, Flat 4")
    onward = HttpReceiver()
    onward.start()
    delivery = DeliverySettings(webhook=(onward.url,), watchlist=tmp_path / "list.txt")
    seen = event(crop_jpeg=JPEG)
    with running_server(tmp_path, token=TOKEN, delivery=delivery) as server:
        with Dispatcher(DeliverySettings(webhook=(f"{server.url}/v1/events",), webhook_secret=TOKEN)) as camera:
            for message in (SourceStatus("source_up", "gate"), seen, seen, replace(seen, type="ended")):
                camera.send(message)
        eventually(lambda: len(onward.taken) == 3)
    onward.stop()
    assert [request.json["type"] for request in onward.taken] == ["source_up", "seen", "ended"]
    assert onward.taken[1].json["watchlist"]["label"] == "Flat 4"
    assert texts(tmp_path / "events.db", listed=True) == ["AB123CD"]


def correct(client, event_id, text):
    return client.put(f"/v1/events/{event_id}/correction", json={"text": text})


def test_corrections_are_named_by_a_path_that_holds_in_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert Corrections(Path("gate.db")).folder == tmp_path / "gate-corrections"


def test_a_correction_changes_the_log_and_becomes_training_data(own):
    post(own, event("AB128", id="one", crop_jpeg=jpeg_of()))
    correct(own, "one", "typo")
    shown = correct(own, "one", "ab / 12-3").json()
    assert (shown["text"], shown["corrected_from"]) == ("AB123", "AB128")
    assert (found(own, plate="AB123"), found(own, plate="AB128")) == (["AB123"], [])
    saved = own.get("/v1/corrections").json()
    dataset = load_dataset(saved["folder"])
    [sample] = dataset.samples
    assert (saved["count"], sample.crop, sample.plates[0].rows) == (1, True, ("AB", "123")) and not dataset.faults
    assert sample.read_bytes() == jpeg_of()


def test_corrections_that_cannot_be_saved_change_nothing(client):
    post(client, event("KEPT1", id="bare"), event("KEPT1", id="damaged", crop_jpeg=JPEG))
    attempts = [("bare", "A1"), ("damaged", "A1"), ("damaged", " - "), ("unknown", "A1")]
    assert [correct(client, *attempt).status_code for attempt in attempts] == [409, 400, 422, 404]
    assert (found(client, plate="KEPT1"), client.get("/v1/corrections").json()["count"]) == (["KEPT1"] * 2, 0)


@pytest.mark.parametrize("pruned", [False, True])
def test_erasure_reaches_the_training_data(own, tmp_path, pruned):
    post(own, event("AB128", id="one", crop_jpeg=jpeg_of()), event("XY9", id="two", crop_jpeg=jpeg_of()))
    correct(own, "one", "AB123")
    correct(own, "two", "XY9")
    if pruned:
        write_log(tmp_path / "events.db", [], keep_days=0.001)
    assert main(["events", str(tmp_path / "events.db"), "--erase", "ab123"]) == 0
    folder = tmp_path / "events-corrections"
    assert [path.name for path in folder.glob("*.jpg")] == ["two.jpg"]
    assert [sample.plates[0].text for sample in load_dataset(folder).samples] == ["XY9"]
    assert own.get("/v1/events/one/crop").status_code == 404
