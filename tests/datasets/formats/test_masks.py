import io

import numpy as np
import pytest
from PIL import Image

from platewise.datasets.converting import convert
from platewise.datasets.loading import load_dataset
from platewise.imaging.masks import fill_polygons
from tests.datasets.examples import PHOTO, coco, lines

SIZE = (640, 480)
DENTED = [(100, 200), (260, 200), (260, 240), (200, 240), (180, 220), (160, 240), (100, 240)]
SOFT = fill_polygons([DENTED], SIZE)
PLATE = (SOFT > 0.5).astype(np.uint8)


def encoded(pixels, kind="PNG", mode=None, size=None):
    image, data = Image.fromarray(pixels), io.BytesIO()
    image.resize(size or image.size).convert(mode or image.mode).save(data, kind)
    return data.getvalue()


MASK = encoded(PLATE * 255)


def assert_dented(plates):
    [plate] = plates
    assert plate.box == pytest.approx((100, 200, 260, 240), abs=1)
    assert np.abs(fill_polygons([plate.polygon], SIZE) - SOFT).sum() < 0.03 * SOFT.sum()


@pytest.mark.parametrize(
    ("photo", "mask"),
    [
        ("images/a.jpg", "masks/a.png"),
        ("a.jpg", "Masks/A.PNG"),
        ("a.jpg", "a_mask.png"),
        ("labels/a.jpg", "labels/a-mask.png"),
        ("train/images/a.jpg", "train/masks/a_mask.png"),
        ("train_images/a.jpg", "train_masks/a.png"),
        ("JPEGImages/a.jpg", "SegmentationClass/a.png"),
    ],
)
def test_layouts(scan, photo, mask):
    dataset = scan({photo: PHOTO, mask: MASK})
    assert (dataset.format, [sample.image for sample in dataset.samples], dataset.faults) == ("masks", [photo], [])


@pytest.mark.parametrize(
    "mask",
    [
        MASK,
        encoded(PLATE),
        encoded(PLATE > 0),
        encoded(PLATE, mode="P"),
        encoded(PLATE.astype(np.uint16) * 65535),
        encoded((SOFT * 255).astype(np.uint8), "JPEG"),
        encoded(PLATE[..., None] * np.uint8([128, 0, 0])),
        encoded(PLATE[..., None] * np.uint8([0, 0, 0, 255])),
        encoded(PLATE * 255, size=(192, 192)),
    ],
    ids=["white", "ones", "bits", "palette", "16 bits", "JPEG", "red", "black on clear", "another size"],
)
def test_kinds_of_mask_give_the_same_outline(scan, mask):
    assert_dented(scan({"a.jpg": PHOTO, "a_mask.png": mask}).samples[0].plates)


def test_numbered_plates_and_an_empty_mask(scan):
    two = encoded(PLATE + 2 * np.roll(PLATE, 100, 0))
    files = {"a.jpg": PHOTO, "b.jpg": PHOTO, "c.jpg": PHOTO, "masks/a.png": two, "masks/b.png": encoded(0 * PLATE)}
    assert [(len(sample.plates), sample.labelled) for sample in scan(files).samples] == [(2, True), (0, True)]


def test_a_mask_of_several_classes_needs_the_plates_value(scan):
    vehicle = PLATE.copy()
    vehicle[100:300, 50:400] += 1
    files = {"a.jpg": PHOTO, "masks/a.png": encoded(vehicle)}
    assert "the values 1, 2; name that of the plates with --classes" in scan(files).faults[0].problem
    assert_dented(scan(files, classes=["2"]).samples[0].plates)


@pytest.mark.parametrize(
    ("name", "mask", "problem"),
    [
        ("b", encoded(255 - PLATE * 255), "must be black"),
        ("b", encoded(PLATE.T.copy()), "480 x 640"),
        ("b", MASK[:200], "truncated"),
        ("lost", MASK, "no picture has"),
    ],
    ids=["inverted", "turned", "damaged", "orphan"],
)
def test_a_bad_mask_costs_only_its_photo(scan, name, mask, problem):
    sound = {"a.jpg": PHOTO, "b.jpg": PHOTO, "c.jpg": PHOTO, "masks/a.png": MASK, "masks/c.png": MASK}
    dataset = scan(sound | {f"masks/{name}.png": mask})
    [fault] = dataset.faults
    assert fault.file == f"masks/{name}.png" and problem in fault.problem and len(dataset.samples) == 2


def test_a_folder_that_is_merely_named_masks_holds_photos(scan):
    assert scan({"cars/a.jpg": PHOTO, "face-masks/b.jpg": PHOTO}).format == "unlabelled"


@pytest.mark.parametrize(
    "labels",
    [
        {"labels.jsonl": lines({"image": "a.jpg", "plates": [{"outline": DENTED}]})},
        {"c.json": coco(segmentation=[np.ravel(DENTED).tolist()])},
        {"a.txt": "0 " + " ".join(map(str, np.divide(DENTED, SIZE).ravel()))},
    ],
    ids=["jsonl", "coco", "yolo"],
)
@pytest.mark.parametrize("to", ["jsonl", "coco"])
def test_polygons_are_read_and_survive_converting(scan, tmp_path, labels, to):
    convert(scan(labels | {"a.jpg": PHOTO}).samples, tmp_path / "copy", to)
    assert list(load_dataset(tmp_path / "copy").samples[0].plates[0].outline) == DENTED
