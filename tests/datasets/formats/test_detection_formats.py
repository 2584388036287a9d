import pytest

from platewise.errors import DataError
from tests.datasets.examples import BOX, EXAMPLES, PHOTO, QUAD, YOLO_LINE, coco, picture, voc

SHARES = [f"{x / 640} {y / 480}" for x, y in QUAD]


@pytest.mark.parametrize(
    "line",
    [
        "0 " + " ".join(SHARES[::-1]),
        "0 " + " ".join([*SHARES, SHARES[0]]),
        YOLO_LINE.strip() + "".join(f" {point} 2" for point in SHARES),
    ],
    ids=["outline", "closed outline", "keypoints"],
)
def test_yolo_corners(scan, line):
    [plate] = scan(EXAMPLES["yolo"] | {"labels/a.txt": line}).samples[0].plates
    assert [value for corner in plate.quad for value in corner] == pytest.approx([v for corner in QUAD for v in corner])


def test_yolo_shares_are_of_the_upright_picture(scan):
    dataset = scan({"a.txt": YOLO_LINE, "a.jpg": picture((480, 640), orientation=6)})
    assert dataset.samples[0].plates[0].box == pytest.approx(BOX)


def test_yolo_takes_only_an_empty_file_to_mean_no_plate(scan):
    dataset = scan(EXAMPLES["yolo"] | {"images/empty.jpg": PHOTO, "labels/empty.txt": "", "images/not-yet.jpg": PHOTO})
    assert [(s.image, len(s.plates)) for s in dataset.samples] == [("images/a.jpg", 1), ("images/empty.jpg", 0)]


@pytest.mark.parametrize(
    "names",
    [{"data.yaml": "names: [number-plate, car]"}, {"classes.txt": "Kennzeichen\nAuto\n"}, {"obj.names": "lp\nbus"}],
)
def test_yolo_ignores_other_classes(scan, names):
    [plate] = scan({"a.txt": "1 0.5 0.5 0.9 0.9\n" + YOLO_LINE, "a.jpg": PHOTO} | names).samples[0].plates
    assert plate.box == pytest.approx(BOX)


def test_unnamed_classes_are_not_guessed(scan):
    files = {"a.txt": "1 0.5 0.5 0.9 0.9\n" + YOLO_LINE, "a.jpg": PHOTO}
    with pytest.raises(DataError, match="cannot tell which of the classes 0, 1 are plates"):
        scan(files)
    with pytest.raises(DataError, match="no object has the class 2"):
        scan(files, classes=["2"])
    assert scan(files, classes=["0"]).samples[0].plates[0].box == pytest.approx(BOX)


def test_roboflow_copies_of_a_photo_form_a_group(scan):
    names = [f"valid/{{}}/car_jpg.rf.{digit * 32}" for digit in "ab"]
    files = {name.format("images") + ".jpg": PHOTO for name in names}
    samples = scan(files | {name.format("labels") + ".txt": YOLO_LINE for name in names}).samples
    assert [(s.split, s.group) for s in samples] == [("val", "car_jpg")] * 2


@pytest.mark.parametrize("path", [".", "annotations/instances_val2017.json"])
def test_coco_finds_each_splits_pictures(scan, path):
    files = {"annotations/instances_val2017.json": coco(), "val2017/a.jpg": PHOTO, "train2017/a.jpg": PHOTO}
    [sample] = scan(files, path).samples
    assert (sample.image, sample.split, sample.texts) == ("val2017/a.jpg", "val", ["AB123"])


def test_coco_outline_gives_corners(scan):
    outline = [value for corner in QUAD[::-1] for value in corner]
    assert scan({"c.json": coco(segmentation=[outline]), "a.jpg": PHOTO}).samples[0].plates[0].quad == QUAD


def test_voc_texts_as_class_names_or_attributes(scan):
    attribute = "<attributes><attribute><name>number_plate_text</name><value>ka 01</value></attribute></attributes>"
    files = {"a.xml": voc("MH12AB1234"), "b.xml": voc("DL8CX4850"), "c.xml": voc("number_plate", more=attribute)}
    samples = scan(files | dict.fromkeys(["a.jpg", "b.jpg", "c.jpg"], PHOTO)).samples
    assert [s.texts for s in samples] == [["MH12AB1234"], ["DL8CX4850"], ["KA01"]]


def test_voc_image_sets_are_splits(scan):
    files = {"Annotations/a.xml": voc(), "JPEGImages/a.jpg": PHOTO, "ImageSets/Main/test.txt": "a\n"}
    assert scan(files).samples[0].split == "test"


def test_split_lists_tell_pictures_of_one_name_apart(scan):
    files = {f"{folder}/1.{end}": data for folder in "abc" for end, data in (("jpg", PHOTO), ("txt", YOLO_LINE))}
    dataset = scan(files | {"train.txt": "./a/1.jpg\n", "test.txt": "C:\\data\\b\\1.jpg\n1.jpg\n"})
    assert [sample.split for sample in dataset.samples] == ["train", "test", None]
    assert [fault[1:] for fault in dataset.faults] == [(2, "'1.jpg' could be a/1.jpg or b/1.jpg; give its folder")]


def test_voc_does_not_read_other_files_through_entities(scan, tmp_path):
    entity = f'<!DOCTYPE a [<!ENTITY x SYSTEM "file://{tmp_path}/secret">]>'
    dataset = scan({"a.xml": entity + voc(more="<text>&x;</text>"), "a.jpg": PHOTO, "secret": "AB123"})
    assert not dataset.samples
    assert "not valid XML" in dataset.faults[0].problem
