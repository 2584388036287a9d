"""Bad labels are reported by file and line, and cost only their own picture."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from platewise.datasets.census import census
from platewise.datasets.checking import picture_faults
from platewise.datasets.loading import scan_dataset
from platewise.errors import DataError
from platewise.text.alphabet import LATIN, Alphabet
from tests.datasets.examples import BOX, EXAMPLES, PHOTO, QUAD, UFPR, YOLO_LINE, coco, lines, voc, write


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ('{"image": "b.jpg", ', "not valid JSON"),
        ("[" * 100_000, "nested too deeply"),
        ({"image": "gone.jpg", "plates": []}, "no such picture"),
        ({"image": "b.jpg", "version": 2}, "upgrade platewise"),
        ({"image": "b.jpg", "split": "holdout"}, "train, val or test"),
        ({"image": "b.jpg", "plates": [{"box": [1, 2, 3]}]}, "4 numbers"),
        ({"image": "b.jpg", "plates": [{"box": [1, 2, 3, float("nan")]}]}, "not a coordinate"),
        ({"image": "b.jpg", "plates": [{"box": [100, 200, 60, 40]}]}, "inside out"),
        ({"image": "b.jpg", "plates": [{"box": [0.1, 0.2, 0.3, 0.4]}]}, "smaller than a pixel"),
        ({"image": "b.jpg", "plates": [{"quad": QUAD[::-1]}]}, "clockwise"),
        ({"image": "b.jpg", "plates": [{"box": BOX, "text": "AB1", "rows": ["A", "B"]}]}, "do not make up"),
        ({"image": "b.jpg", "plates": [{"box": BOX}, {"text": "AB1"}]}, 'no "box"'),
        ({"image": "b.jpg", "boxes": [BOX]}, '"plates" is missing'),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_bad_line_of_ours(scan, line, problem):
    good = lines({"image": "a.jpg", "plates": []})
    bad = line if isinstance(line, str) else json.dumps(line)
    dataset = scan({"labels.jsonl": f"{good}\n{bad}", "a.jpg": PHOTO, "b.jpg": PHOTO})
    [fault] = dataset.faults
    assert fault[:2] == ("labels.jsonl", 3)
    assert problem in fault.problem
    assert [sample.image for sample in dataset.samples] == ["a.jpg"]


@pytest.mark.parametrize(
    ("format", "labels", "line", "problem"),
    [
        ("yolo", YOLO_LINE + "0 180 220 160 40", 2, "from 0 to 1"),
        ("yolo", YOLO_LINE + "\n0 0.5 0.5", 3, "expected 4 numbers"),
        ("yolo", YOLO_LINE + "3 0.5 0.5 0.1 0.1", 2, "not the number of a class"),
        ("coco", coco(bbox=[1, 2, -3, 4]), 0, "annotation 7: the box"),
        ("coco", coco(iscrowd=1), 0, "crowd"),
        ("coco", coco().replace("640", "1280"), 0, "for 1280 x 480 pixels"),
        ("coco", coco().replace('"id": 7,', '"id": 7'), 13, "not valid JSON"),
        ("voc", voc(box=(1, 2, "", 4)), 4, "no <xmax>"),
        ("voc", voc(size=(480, 640)), 0, "for 480 x 640 pixels"),
        ("voc", voc().replace("</name>", ""), 7, "not valid XML"),
        ("csv", "image,text\n\na.jpg,1.23E+47", 3, "a spreadsheet has turned"),
        ("csv", "image,text\na.jpg,4711.0", 2, "into the number 4711.0"),
        ("csv", "image,text\na.jpg,AB,123", 2, "without a heading"),
        ("csv", "image,text,x,y,w,h\nb.jpg,CD1,1,2,,4\na.jpg,,1,2,3,0", 2, "incomplete"),
        ("csv", 'image,text\na.jpg,"AB1\nb.jpg,CD2', 2, "quotation marks"),
        ("csv", "image,colour\na.jpg,red", 0, "no texts and no boxes"),
        ("csv", "image,text\na.jpg,MÜ123".encode("cp1252"), 2, "not UTF-8"),
        ("csv", 'image,x,y,w,h\na.jpg,"1,260",2,3,4', 2, "decimals or thousands"),
        ("txt", "\x1b[32mAB123", 0, "control character"),
        ("yolo", YOLO_LINE * 1001, 0, "more than 1000 plates"),
        ("ufpr", UFPR.format("car", "ABC1234", "corners: 1,2 3,4"), 6, "8 numbers"),
        ("aolp", "1\n2\n3\n", 0, "4 numbers"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_bad_file_of_another_format(scan, format, labels, line, problem):
    name = next(iter(EXAMPLES[format]))
    dataset = scan(EXAMPLES[format] | {name: labels})
    assert not dataset.samples
    assert dataset.faults[0][:2] == (name, line)
    assert problem in dataset.faults[0].problem


def test_a_picture_labelled_twice_is_kept_only_if_the_labels_agree(scan):
    a, b = ({"image": name, "plates": [{"box": BOX}]} for name in ("a.jpg", "b.jpg"))
    dataset = scan({"labels.jsonl": lines(a, a, b, b | {"plates": []}), "a.jpg": PHOTO, "b.jpg": PHOTO})
    assert [sample.image for sample in dataset.samples] == ["a.jpg"]
    assert list(map(str, dataset.faults)) == ["labels.jsonl:4: b.jpg has other labels in labels.jsonl:3"]


SPLINTERS = st.sampled_from(
    [*b'\0\n\r\t ,;-.:"\\/<>&[]{}#'.decode(), "nan", "1e999", "null", "9" * 5000, "٣", "²", "\\ud800"]
)
EDITS = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 8), SPLINTERS.map(str.encode) | st.binary(max_size=3)), max_size=4
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=6,
)


def check_survives(files, format):
    with tempfile.TemporaryDirectory() as folder:
        try:
            dataset = scan_dataset(write(Path(folder), files), format)
        except DataError:
            return
        json.dumps(census(dataset, Alphabet(LATIN)))
        picture_faults(dataset.samples)
        assert all(plate.box[0] < plate.box[2] for sample in dataset.samples for plate in sample.plates)


@pytest.mark.parametrize("format", [name for name in EXAMPLES if name not in ("names", "ccpd")])
@given(edits=EDITS, which=st.integers(0, 1), forced=st.booleans())
def test_damaged_files_never_give_a_traceback(format, edits, which, forced):
    name, content = list(EXAMPLES[format].items())[which]
    data = bytearray(content.encode() if isinstance(content, str) else content)
    for place, length, new in edits:
        start = int(place * len(data))
        data[start : start + length] = new
    check_survives(EXAMPLES[format] | {name: bytes(data)}, format if forced else None)


@pytest.mark.parametrize("format", ["jsonl", "coco"])
@given(value=JSON, data=st.data())
def test_any_value_anywhere_in_json_never_gives_a_traceback(format, value, data):
    name, content = next(iter(EXAMPLES[format].items()))
    node = document = json.JSONDecoder().raw_decode(content)[0]
    while True:
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not (isinstance(node[key], dict | list) and data.draw(st.integers(0, 3))):
            break
        node = node[key]
    node[key] = value
    check_survives(EXAMPLES[format] | {name: json.dumps(document)}, format)


@pytest.mark.parametrize("ending", ["\r\n", "\r", " \n\n"])
@pytest.mark.parametrize("format", [name for name in EXAMPLES if name not in ("names", "ccpd", "masks")])
def test_line_endings_and_a_byte_order_mark_are_no_faults(scan, format, ending):
    name, content = next(iter(EXAMPLES[format].items()))
    clean = [sample.plates for sample in scan(EXAMPLES[format]).samples]
    assert [sample.plates for sample in scan({name: "\ufeff" + content.replace("\n", ending)}).samples] == clean


def test_a_stray_note_beside_a_picture_does_not_hide_the_table(scan):
    pictures = dict.fromkeys(["a.jpg", "b.jpg", "c.jpg"], PHOTO)
    dataset = scan(pictures | {"labels.csv": "image,text\na.jpg,AB123\nb.jpg,CD456\nc.jpg,EF789", "a.txt": "blurred"})
    assert dataset.format == "csv"
