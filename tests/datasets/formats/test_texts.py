import pytest

from tests.datasets.examples import BOX, CROP, EXAMPLES, PHOTO

CROPS = {"crops/a.jpg": CROP, "crops/b.jpg": CROP}


@pytest.mark.parametrize(
    "table",
    [
        "image,text\ncrops/a.jpg,AB123\ncrops/b.jpg,0456\n",
        '\ufeffGate 3;;\r\n;;\r\nNr;Licence Plate;File Name\r\n1;ab-123;A.JPG\r\n;;\r\n2;="0456";b.jpg\r\n',
        "image_path,plate_text\nC:\\Users\\me\\plates\\a.jpg,AB 123\n./crops/b.jpg,'0456",
        "filename,label\na.jpg,AB123\nb.jpg,0456\n",
        "a.jpg\tAB123\nb.jpg\t0456\n",
        "a.jpg AB 123\nb.jpg 0456\n",
        "AB123,a.jpg\n0456,b.jpg\n",
        "Bild;Nummernschild\na.jpg;AB123\nb.jpg;0456\n",
    ],
)
@pytest.mark.parametrize("name", ["labels.csv", "gt.txt"])
def test_tables_as_people_save_them(scan, table, name):
    dataset = scan(CROPS | {name: table})
    assert dataset.faults == []
    assert [(s.image, s.texts, s.plates[0].box, s.crop) for s in dataset.samples] == [
        ("crops/a.jpg", ["AB123"], (0, 0, 120, 40), True),
        ("crops/b.jpg", ["0456"], (0, 0, 120, 40), True),
    ]


@pytest.mark.parametrize(
    "table",
    [
        "filename,width,height,class,xmin,ymin,xmax,ymax\na.jpg,640,480,car,1,1,600,400\na.jpg,640,480,plate,100,200,260,240",
        "image;x;y;w;h\na.jpg;100,0;200,0;160,0;40,0",
        "image,x1,y1,x2,y2\na.jpg,100,200,260,240",
        "image,x0,y0,x1,y1\na.jpg,100,200,260,240",
    ],
)
def test_boxes_in_tables(scan, table):
    assert [plate.box for plate in scan({"a.jpg": PHOTO, "boxes.csv": table}).samples[0].plates] == [BOX]


def test_a_row_without_a_text_is_unlabelled(scan):
    samples = scan(CROPS | {"l.csv": "image,text,split\na,AB123,Validation\nb,,"}).samples
    assert [(s.labelled, s.split) for s in samples] == [(True, "val"), (False, None)]


def test_a_missing_picture_is_not_taken_for_its_namesake(scan):
    files = {"eu/1.jpg": CROP, "br/2.jpg": CROP, "l.csv": "image,text\nbr/1.jpg,AB123\n", "br/l.csv": "1.jpg,CD456\n"}
    dataset = scan(files)
    assert not dataset.samples
    assert list(map(str, dataset.faults)) == [
        "br/l.csv:1: no such picture: '1.jpg'",
        "l.csv:2: no such picture: 'br/1.jpg'",
    ]


def test_a_text_for_a_whole_photo_is_not_a_plate_that_fills_it(scan):
    files = {"a.jpg": PHOTO, "a.txt": "AB123"}
    [photo] = scan(files).samples
    assert (photo.labelled, photo.plates, photo.unplaced_texts) == (False, (), ("AB123",))
    assert scan(files, crops=True).samples[0].plates[0].box == (0, 0, 640, 480)


def test_texts_in_names(scan):
    assert [s.texts for s in scan(EXAMPLES["names"]).samples] == [["7ZZQ441"], ["AB123"], ["AB123"], ["KX9PLT"]]


@pytest.mark.parametrize("mark", [" - Copy", " - Copy (2)", " copy", " copy 2"])
def test_a_file_managers_mark_of_a_copy_is_not_part_of_the_text(scan, mark):
    assert scan({f"AB123CD{mark}.jpg": CROP}, format="names").samples[0].texts == ["AB123CD"]


@pytest.mark.parametrize(
    "pattern", ["IMG_{:04}.jpg", "{:05}.jpg", "car{}.png", "{:x}c0ffee.jpg", "2024-05-{:02} gate.jpg"]
)
@pytest.mark.parametrize("count", [1, 3, 30])
def test_counters_and_hashes_are_not_texts(scan, pattern, count):
    dataset = scan({pattern.format(number * 7): CROP for number in range(count)})
    assert dataset.format == "unlabelled"
    assert not any(sample.labelled for sample in dataset.samples)


@pytest.mark.parametrize(
    "labels",
    [
        {"a.json": '{"shapes": []}'},
        {"a.txt": "10 20 110 60"},
        {"plates.xlsx": "PK"},
        {"labels.txt": ""},
        {"annotations/train.json": '{"images": [{"id": 1'},
    ],
)
def test_labels_of_an_unknown_kind_are_not_passed_over_in_silence(scan, labels):
    [fault] = scan({"a.jpg": PHOTO} | labels).faults
    assert "not recognised" in fault.problem


def test_a_workbook_is_to_be_saved_as_csv(scan):
    [fault] = scan({"a.jpg": PHOTO, "plates.xlsx": b"PK"}).faults
    assert "save it as CSV" in fault.problem


def test_indented_json_gets_one_fault_that_names_the_cause(scan):
    [fault] = scan({"a.jpg": PHOTO, "labels.jsonl": '[\n {\n  "image": "a.jpg"\n }\n]'}).faults
    assert "each picture's object on one line" in fault.problem


@pytest.mark.parametrize(
    ("cell", "texts"), [("N/A", []), ("Unreadable", []), ("#REF!", []), ("nan", []), ("NULL", ["NULL"])]
)
def test_words_for_no_text_are_not_learnt_as_texts(scan, cell, texts):
    assert scan(CROPS | {"l.csv": f"image,text\na.jpg,{cell}\n"}).samples[0].texts == texts


@pytest.mark.parametrize("right", ["1260,5", "1,260.5", "1.260,5", "1\xa0260,5", "1260.500"])
def test_coordinates_in_any_locale(scan, right):
    table = f"image;xmin;ymin;xmax;ymax\na.jpg;1;2;{right};40"
    assert scan({"a.jpg": PHOTO, "l.csv": table}).samples[0].plates[0].box == (1, 2, 1260.5, 40)


def test_empty_text_files_do_not_make_crops_into_pictures_without_plates(scan):
    assert not scan({"a.jpg": CROP, "a.txt": ""}).samples[0].labelled
