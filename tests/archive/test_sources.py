import io

import pytest

from platewise.archive.sources import find_sources
from platewise.errors import DataError, OptionError


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Two photos and a video, in a folder of the working folder."""
    paths = [tmp_path / "trip" / name for name in ("a, b.JPG", "day 2/c.png", "gate.mp4")]
    for path in [*paths, tmp_path / "trip" / "notes.txt", tmp_path / "trip" / ".cache" / "d.jpg"]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    monkeypatch.chdir(tmp_path)
    return [str(path) for path in paths]


@pytest.mark.parametrize("spelling", ["trip", "./trip/", "trip/day 2/..", "link", "{}/trip"])
def test_each_spelling_of_a_folder_gives_the_same_names(files, tmp_path, spelling):
    (tmp_path / "link").symlink_to("trip")
    assert find_sources(spelling.format(tmp_path)) == files


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("list.txt", "trip/a, b.JPG\ntrip/day 2/c.png\ntrip/gate.mp4\n./trip/gate.mp4"),
        ("list", '\ufeff# the trip\r\n\r\n "trip/a, b.JPG" \r\ntrip/day 2/c.png\r\ntrip/gate.mp4\r\n'),
        ("trip/list.txt", "a, b.JPG\nday 2/c.png\ngate.mp4"),
        ("trip/list.txt", "trip/a, b.JPG\ntrip/day 2/c.png\ntrip/gate.mp4"),
        ("list.csv", "Trip\n\nid;File Name\n1;trip/a, b.JPG\n2;trip/day 2/c.png\n3;\n4;trip/gate.mp4\n"),
        ("list.CSV", '"trip/a, b.JPG"\ntrip/day 2/c.png\ntrip/gate.mp4\n'),
    ],
)
def test_lists_give_the_names_that_the_folder_gives(files, tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert find_sources(name) == files


def test_a_folder_in_a_list_is_not_searched(files, tmp_path):
    (tmp_path / "list.txt").write_text("trip\ntrip/gate.mp4\n")
    assert find_sources("list.txt") == [str(tmp_path / "trip"), files[2]]


def test_stdin_and_single_files(files, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"trip/gate.mp4\ngone.jpg\n")))
    assert find_sources("-") == [files[2], files[2].replace("trip/gate.mp4", "gone.jpg")]
    assert find_sources("trip/gate.mp4") == files[2:]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("trip/list.txt", b"gate.mp4", "gate.mp4 is both in"),
        ("list.txt", "gate.mp4".encode("utf-16"), "not UTF-8"),
        ("list.txt", b"\n", "no photos or videos"),
        ("list.csv", b"id,where\n1,gate.mp4\n", "list.csv:1: more cells than headings"),
    ],
)
def test_unclear_lists_are_refused(files, tmp_path, name, content, message):
    (tmp_path / "gate.mp4").touch()
    (tmp_path / name).write_bytes(content)
    with pytest.raises(DataError, match=message):
        find_sources(name)


@pytest.mark.parametrize("url", ["s3://key:hunter2@plates/a", "gs://plates", "https://127.0.0.1/a?token=hunter2"])
def test_other_urls_are_refused_without_their_secrets(url):
    with pytest.raises(OptionError, match="s3://BUCKET/PATH") as refusal:
        find_sources(url)
    assert "hunter2" not in str(refusal.value)
