import pytest

from platewise.datasets.loading import load_dataset
from platewise.datasets.placing import place_texts
from tests.datasets.examples import PHOTO, write
from tests.sample import BOX, CAR


def test_a_text_gets_the_box_of_the_plate_that_reads_like_it(tmp_path, pipeline):
    car = CAR.read_bytes()
    table = "image,text\nnear.jpg,PW432KT\nother.jpg,XYZ999\nempty.jpg,PW482KT\n"
    files = {"labels.csv": table, "near.jpg": car, "other.jpg": car, "empty.jpg": PHOTO}
    near, other, empty = place_texts(load_dataset(write(tmp_path, files)).samples, pipeline)
    assert (near.labelled, near.texts) == (True, ["PW432KT"])
    assert near.plates[0].box == pytest.approx(BOX, abs=12)
    assert not other.labelled and not empty.labelled
