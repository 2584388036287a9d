import io

import pytest
from PIL import Image

from platewise.errors import DataError
from tests.labelling.made import labelled, records
from tests.sample import BOX, TEXT
from tests.server.running import BEARER, TOKEN, client_of, running_server


@pytest.fixture
def folder(tmp_path):
    return labelled(tmp_path / "set", (TEXT, 0.99), ("PW482XT", 0.3), ("", 0), ("SIGN", 0.3))


@pytest.fixture
def client(tmp_path, folder):
    with running_server(tmp_path, review=folder, token=TOKEN) as server, client_of(server, headers=BEARER) as client:
        yield client


def paths(client):
    return {plate["image"]: f"/v1/review/{plate['id']}" for plate in client.get("/v1/review").json()["plates"]}


def test_plates_come_in_pages_the_most_doubtful_first(client):
    first = client.get("/v1/review?limit=2").json()
    client.put(f"/v1/review/{first['plates'][0]['id']}", json={"verdict": "illegible"})
    second = client.get("/v1/review", params={"cursor": first["next"]}).json()
    assert [plate["confidence"] for plate in first["plates"] + second["plates"]] == [0, 0.3, 0.3, 0.99]
    assert (first["unchecked"], second["unchecked"], second["next"]) == (4, 3, None)


def test_decisions_change_their_own_labels_only(client, folder):
    path, before = paths(client), records(folder)
    assert client.put(path["1.jpg"], json={"text": "--"}).status_code == 422
    assert client.put(path["1.jpg"], json={"text": "pw / 482 kt"}).json() == {"text": TEXT, "unchecked": 3}
    client.put(path["2.jpg"], json={"verdict": "illegible"})
    client.put(path["3.jpg"], json={"verdict": "not_a_plate"})
    after, checked = records(folder), {"box": list(BOX), "box_by": "model", "text_by": "person"}
    assert after["0.jpg"] == before["0.jpg"] and list(paths(client)) == ["0.jpg"]
    assert after["1.jpg"] == before["1.jpg"] | {"plates": [checked | {"text": TEXT, "rows": ["PW", "482KT"]}]}
    assert after["2.jpg"]["plates"] == [checked | {"illegible": True}]
    assert "plates" not in after["3.jpg"]

    client.put(path["3.jpg"], json={"text": "SIGN1"})
    assert records(folder)["3.jpg"]["plates"] == [checked | {"text": "SIGN1"}]


def test_it_follows_the_file(client, folder):
    path, lines = paths(client), (folder / "labels.jsonl").read_text().splitlines(keepends=True)
    (folder / "labels.jsonl").write_text("".join(lines[1:]))
    assert client.put(path["0.jpg"], json={"text": "GONE1"}).status_code == 503
    assert client.put(path["1.jpg"], json={"text": TEXT}).json()["unchecked"] == 2
    assert [record["plates"][0]["text"] for record in records(folder).values()] == [TEXT, "", "SIGN"]


def test_a_faulty_line_is_named_and_the_others_are_offered(client, folder, caplog):
    with (folder / "labels.jsonl").open("a") as labels:
        labels.write('{"image": "4.jpg",\n')
    assert len(paths(client)) == 4
    assert "labels.jsonl" in caplog.text


def test_crops_are_guarded_like_the_log(client):
    path = paths(client)["0.jpg"]
    assert Image.open(io.BytesIO(client.get(f"{path}/crop").content)).width == 480
    assert client.get("/v1/review/unknown/crop").status_code == 404
    client.headers.pop("Authorization")
    answers = client.get("/v1/review"), client.get(f"{path}/crop"), client.put(path, json={"text": "A1"})
    assert {answer.status_code for answer in answers} == {401}


def test_a_folder_without_labels_is_refused(tmp_path):
    with pytest.raises(DataError, match="platewise label"), running_server(tmp_path, review=tmp_path):
        pass
