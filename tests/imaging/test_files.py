from pathlib import Path

import pytest

from platewise import OptionError
from platewise.imaging.files import find_images, name_copies
from tests.sample import CAR


def test_folders_are_searched_in_order(tmp_path):
    for name in ["b.JPG", "a/z.png", "a/deep/y.HEIC", "notes.txt", "._b.JPG", ".cache/x.jpg", "drawn/b.jpg"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("content")
    (tmp_path / "snapshot").write_bytes(CAR.read_bytes())
    (tmp_path / "loop").symlink_to(tmp_path)
    found = find_images([tmp_path / "notes.txt", tmp_path], outside=tmp_path / "drawn")
    names = [Path(path).relative_to(tmp_path).as_posix() for path in found]
    assert names == ["notes.txt", "a/deep/y.HEIC", "a/z.png", "b.JPG", "snapshot"]


def test_copies_never_share_a_name():
    copies = name_copies(["in/a/car.jpg", "in/b/car.jpg", "in/b/car.heic", "in/b/car.heic.jpg"], Path("out"), [".jpg"])
    assert [path.as_posix() for path in copies.values()] == [
        "out/a/car.jpg",
        "out/b/car.jpg",
        "out/b/car.heic.jpg",
        "out/b/car.heic.jpg.jpg",
    ]


def test_copies_never_replace_an_original(tmp_path):
    with pytest.raises(OptionError, match="overwrite"):
        name_copies([str(tmp_path / "car.jpg")], tmp_path, [".jpg"])
