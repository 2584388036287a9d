import pytest
from pycocotools.coco import COCO

from platewise.datasets.converting import WRITERS, convert
from platewise.datasets.loading import load_dataset
from platewise.errors import DataError
from tests.datasets.examples import BOX, EXAMPLES, PHOTO, QUAD, lines, picture, write


def converted(tmp_path, files, to):
    samples = load_dataset(write(tmp_path / "in", files)).samples
    _, errors = convert(samples, tmp_path / "out", to)
    return samples, load_dataset(tmp_path / "out"), errors


@pytest.mark.parametrize("to", WRITERS)
@pytest.mark.parametrize("format", EXAMPLES)
def test_every_format_converts_and_loads_again(tmp_path, format, to):
    samples, dataset, errors = converted(tmp_path, EXAMPLES[format], to)
    assert (dataset.format, dataset.faults, errors) == (to, [], [])
    for before, after in zip(samples, dataset.samples, strict=True):
        assert after.read_bytes() == before.read_bytes()
        assert after.split == (before.split or ("train" if to == "yolo" else None))
        for old, new in zip(before.plates, after.plates, strict=True):
            assert new.box == pytest.approx(old.box, abs=0.01)
            assert to == "yolo" or (new.text, set(new.polygon)) == (old.text, set(old.polygon))
            assert to == "yolo" or old.outline or new.quad == old.quad


def test_pycocotools_reads_our_coco(tmp_path):
    converted(tmp_path, EXAMPLES["jsonl"], "coco")
    theirs = COCO(tmp_path / "out/annotations/instances.json")
    assert (len(theirs.imgs), theirs.anns[1]["bbox"]) == (2, [100, 200, 160, 40])
    assert theirs.anns[1]["segmentation"] == [[value for corner in QUAD for value in corner]]


@pytest.mark.parametrize("to", WRITERS)
def test_pictures_with_one_name_stay_apart_and_inside_the_folder(tmp_path, to):
    names = ["a.jpg", "a.png", "images/a.jpg", "test/a.jpg", "../a.jpg", str(tmp_path / "far/a.jpg")]
    pictures = {name: picture(colour=(40 * index, 0, 0)) for index, name in enumerate(names)}
    labels = lines(*({"image": name, "plates": [{"box": [i, 0, 100, 50]}]} for i, name in enumerate(names)))
    _, dataset, _ = converted(tmp_path, {"labels.jsonl": labels} | pictures, to)
    assert {round(s.plates[0].box[0]): s.read_bytes() for s in dataset.samples} == dict(enumerate(pictures.values()))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.jpg", "far", "in", "out"]


def test_only_pictures_are_copied(tmp_path):
    labels = lines({"image": "a.jpg", "plates": []}, {"image": "../private.key", "plates": []})
    _, dataset, [error] = converted(tmp_path, {"labels.jsonl": labels, "a.jpg": PHOTO, "../private.key": "x"}, "jsonl")
    assert "private.key" in str(error)
    assert dataset.files.names == ["a.jpg", "labels.jsonl"]


@pytest.mark.parametrize(("to", "count"), [("jsonl", 2), ("yolo", 1), ("coco", 1)])
def test_an_unlabelled_picture_never_becomes_one_without_plates(tmp_path, to, count):
    labels = lines({"image": "a.jpg", "plates": [{"box": BOX}]}, {"image": "b.jpg"})
    _, dataset, _ = converted(tmp_path, {"labels.jsonl": labels, "a.jpg": PHOTO, "b.jpg": PHOTO}, to)
    assert len(dataset.samples) == count
    assert all(sample.plates or not sample.labelled for sample in dataset.samples)


def test_nothing_is_overwritten_and_an_interruption_leaves_nothing(tmp_path):
    samples = load_dataset(write(tmp_path / "in", EXAMPLES["jsonl"])).samples
    with pytest.raises(DataError, match="already exists"):
        convert(samples, tmp_path / "in")

    def interrupted(samples):
        yield samples[0]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        convert(samples, tmp_path / "out", progress=interrupted)
    assert [path.name for path in tmp_path.iterdir()] == ["in"]
