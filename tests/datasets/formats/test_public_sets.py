import pytest

from tests.datasets.examples import BOX, CCPD_NAME, EXAMPLES, PHOTO, QUAD, UFPR


def test_ccpd_corners_start_at_the_bottom_right(scan):
    [plate] = scan(EXAMPLES["ccpd"]).samples[0].plates
    assert (plate.box, plate.quad, plate.text) == (BOX, QUAD, "皖AY339S")


@pytest.mark.parametrize(
    ("signs", "text"), [("12_1_3_24_25_26_27_33", "京BD01239"), ("32_23_23_34_8_12_13", "学ZZJNP")]
)
def test_ccpd_green_plates_and_the_sign_for_no_character(scan, signs, text):
    assert scan({CCPD_NAME.replace("0_0_22_27_27_33_16", signs): PHOTO}).samples[0].texts == [text]


def test_ccpd_keeps_its_splits_and_subsets(scan):
    first, second, third = (CCPD_NAME.replace("-37-", f"-{brightness}-") for brightness in (1, 2, 3))
    dataset = scan(
        {
            f"ccpd_base/{first}": PHOTO,
            f"ccpd_base/{second}": PHOTO,
            f"ccpd_blur/{third}": PHOTO,
            f"ccpd_green/val/{CCPD_NAME}": PHOTO,
            "ccpd_np/1.jpg": PHOTO,
            "splits/train.txt": f"ccpd_base/{first}\n",
            "splits/val.txt": f"ccpd_base/{second}\n",
        }
    )
    assert [(s.subset, s.split, len(s.plates)) for s in dataset.samples] == [
        ("base", "train", 1),
        ("base", "val", 1),
        ("blur", "test", 1),
        ("green", "val", 1),
        ("np", "test", 0),
    ]


@pytest.mark.parametrize("separator", [" ", ",", ", "])
def test_crpd_sorts_corners_and_splits_two_row_plates(scan, separator):
    line = separator.join(["260", "236", "100", "204", "102", "240", "258", "200", "2", "川A1234挂"])
    [sample] = scan(EXAMPLES["crpd"] | {"CRPD_multi/test/labels/a.txt": line}).samples
    assert (sample.subset, sample.split) == ("multi", "test")
    assert (sample.plates[0].quad, sample.plates[0].rows) == (QUAD, ("川A", "1234挂"))


def test_ufpr_in_both_editions(scan):
    corners = "corners: " + " ".join(f"{x},{y}" for x, y in QUAD)
    newer = {
        "training/track0001/1.txt": UFPR.format("motorcycle", "XYZ9876", corners),
        "training/track0001/1.png": PHOTO,
    }
    car, motorcycle = scan(EXAMPLES["ufpr"] | newer).samples
    assert (car.split, car.track, car.texts, car.plates[0].rows) == ("test", "track0091", ["ABC1234"], ())
    assert (motorcycle.split, motorcycle.track) == ("train", "track0001")
    assert (motorcycle.plates[0].quad, motorcycle.plates[0].rows) == (QUAD, ("XYZ", "9876"))


def test_aolp_second_plates_and_ids_that_repeat_across_subsets(scan):
    more = {
        "Subset_AC/Image/1.jpg": PHOTO,
        "Subset_AC/groundtruth_localization/1.txt": "1\n2\n30\n40\n",
        "Subset_AC/groundtruth_localization/1_2.txt": "50\n60\n70\n80\n",
        "Subset_AC/groundtruth_recognition/1.txt": "FIRST1",
        "Subset_AC/groundtruth_recognition/1_2.txt": "SECOND2",
        "Subset_AC/two_plates.txt": "1\n",
    }
    samples = scan(EXAMPLES["aolp"] | more).samples
    assert [(s.subset, s.texts) for s in samples] == [("AC", ["FIRST1", "SECOND2"]), ("LE", ["AB123"])]
    assert [s.subset for s in scan({}, "Subset_AC").samples] == ["AC"]


def test_openalpr_regions_are_subsets(scan):
    [sample] = scan(EXAMPLES["openalpr"]).samples
    assert (sample.subset, sample.texts) == ("eu", ["AB123"])
