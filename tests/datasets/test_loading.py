import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from operator import methodcaller

import numpy as np
import pytest

from platewise.cli.data_options import FORMAT_NAMES
from platewise.datasets.crops import crop_flags
from platewise.datasets.formats.jsonl import write_labels
from platewise.datasets.loading import FORMATS, load_dataset
from platewise.datasets.sample import PlateLabel, Sample
from platewise.datasets.stores import Store
from platewise.errors import DataError, ImageError, OptionError
from tests.datasets.examples import BOX, CROP, EXAMPLES, PHOTO, QUAD, lines, picture, write


@pytest.mark.parametrize("place", ["set", "set.zip"])
@pytest.mark.parametrize("format", EXAMPLES)
def test_every_format_is_recognised_in_a_folder_or_an_archive(tmp_path, format, place):
    clutter = {"README.txt": "About these photos.", "__MACOSX/._a.jpg": "junk", ".DS_Store": "junk"}
    files = {f"export/{name}": data for name, data in (EXAMPLES[format] | clutter).items()}
    dataset = load_dataset(write(tmp_path / place, files))
    first = dataset.samples[0]
    assert (dataset.format, dataset.faults, first.source) == (format, [], "set")
    assert first.plates[0].box == pytest.approx((0, 0, 120, 40) if first.crop else BOX)
    assert first.load_rgb().shape[1::-1] == first.size()


def test_the_help_names_every_format():
    assert set(FORMAT_NAMES.replace(" or ", ", ").split(", ")) == set(FORMATS) == {*EXAMPLES, "unlabelled"}


@pytest.mark.parametrize(
    ("path", "problem"),
    [
        ("gone", "No such file"),
        ("empty", "found no pictures"),
        ("bad.zip", "cannot be unpacked"),
        ("a.jpg", "its folder"),
    ],
)
def test_paths_that_hold_no_data_set(tmp_path, path, problem):
    write(tmp_path, {"empty/notes.md": "", "a.jpg": PHOTO})
    (tmp_path / "bad.zip").write_bytes(b"PK, cut off")
    with pytest.raises(DataError, match=f"{path}.*{problem}"):
        load_dataset(tmp_path / path)


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(OptionError, match="one of jsonl"):
        load_dataset(tmp_path, "labelme")


def test_links_are_followed_but_not_round_a_loop(tmp_path):
    write(tmp_path, {"elsewhere/a.jpg": PHOTO, "set/notes.md": ""})
    (tmp_path / "set/images").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "set/again").symlink_to(tmp_path / "set")
    assert [sample.image for sample in load_dataset(tmp_path / "set").samples] == ["images/a.jpg"]


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_the_size_is_that_of_the_upright_picture(tmp_path, kind):
    sample = Sample(Store.at(write(tmp_path, {"a": picture((30, 20), kind, orientation=6)})), "a")
    assert sample.size() == sample.load_rgb().shape[1::-1] == (20, 30)


@pytest.mark.parametrize("use", ["size", "load_rgb"])
@pytest.mark.parametrize("name", ["damaged.jpg", "gone.jpg"])
def test_a_bad_picture_is_named(tmp_path, name, use):
    store = Store.at(write(tmp_path / "set.zip", {"damaged.jpg": "text"}))
    with pytest.raises(ImageError, match=f"set.zip/{name}: "):
        getattr(Sample(store, name), use)()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("workers", ["threads", "fork", "spawn"])
def test_workers_read_one_archive_at_once(tmp_path, workers):
    rng = np.random.default_rng(0)
    files = {f"{index:03}.jpg": rng.bytes(20_000) for index in range(200)}
    samples = load_dataset(write(tmp_path / "set.zip", files)).samples * 5
    samples[0].read_bytes()  # so that a forked worker inherits an open archive
    with ThreadPoolExecutor(4) if workers == "threads" else multiprocessing.get_context(workers).Pool(2) as pool:
        assert list(pool.map(methodcaller("read_bytes"), samples)) == list(files.values()) * 5


def test_our_labels_survive_writing_and_appending(tmp_path):
    store = Store.at(write(tmp_path, dict.fromkeys(["a.jpg", "b.jpg", "c.jpg", "d.jpg"], PHOTO)))
    plates = PlateLabel(BOX, QUAD, "ঢাকা১২", ("ঢাকা", "১২"), "model"), PlateLabel(BOX, illegible=True)
    samples = [
        Sample(store, "a.jpg", plates, source="s", group="g", track="t", script="bangla", split="val", subset="x"),
        Sample(store, "b.jpg", source="s", crop=False),
        Sample(store, "c.jpg", source="s", labelled=False),
        Sample(store, "d.jpg", source="s", labelled=False, crop=False, unplaced_texts=("AB1",)),
    ]
    write_labels(tmp_path / "labels.jsonl", samples[:1])
    write_labels(tmp_path / "labels.jsonl", samples[1:], append=True)
    assert [replace(s, label_file="", label_line=0) for s in load_dataset(tmp_path).samples] == samples


def test_appending_after_a_last_line_without_its_end(tmp_path):
    write(tmp_path, {"a.jpg": PHOTO, "b.jpg": PHOTO, "labels.jsonl": '{"image": "a.jpg", "plates": []}'})
    write_labels(tmp_path / "labels.jsonl", [Sample(Store.at(tmp_path), "b.jpg")], append=True)
    assert len(load_dataset(tmp_path).samples) == 2


def test_a_close_up_among_photos_is_a_photo(tmp_path):
    records = [
        {"image": "far.jpg", "source": "road", "plates": [{"box": BOX}]},
        {"image": "empty.jpg", "source": "road", "plates": []},
        {"image": "near.jpg", "source": "road", "plates": [{"box": [0, 0, 600, 400]}]},
        {"image": "crop.jpg", "source": "crops", "plates": [{"box": [15, 5, 105, 35]}]},
    ]
    files = dict.fromkeys(["far.jpg", "empty.jpg", "near.jpg"], PHOTO) | {
        "crop.jpg": CROP,
        "labels.jsonl": lines(*records),
    }
    assert crop_flags(load_dataset(write(tmp_path, files)).samples) == [False, False, False, True]


@pytest.mark.parametrize(("name", "count", "crops"), [("dev-scenes", 548, 0), ("train-crops-more", 6631, 6631)])
def test_the_real_archives(shared, name, count, crops):
    dataset = load_dataset(shared / "data" / f"{name}.zip")
    assert (len(dataset.samples), sum(crop_flags(dataset.samples)), dataset.faults) == (count, crops, [])


def test_archives_made_on_other_systems(tmp_path):
    path = write(tmp_path / "set.zip", {"./crops\\___A12345.jpg": CROP})
    packed = path.read_bytes()
    path.write_bytes(packed.replace(b"___", "皖".encode()))  # UTF-8 without the flag that says so
    [sample] = load_dataset(path, "names").samples
    assert (sample.image, sample.texts) == ("crops/皖A12345.jpg", ["皖A12345"])
    (tmp_path / "gbk.zip").write_bytes(packed.replace(b"___", "皖_".encode("gbk")))
    with pytest.raises(DataError, match="names are not UTF-8"):
        load_dataset(tmp_path / "gbk.zip")
