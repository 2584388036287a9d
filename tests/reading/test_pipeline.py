from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import cv2
import numpy as np
import PIL.Image
import pytest

import platewise
from platewise import ImageError, OptionError, Pipeline
from tests.sample import BOX, CAR, TEXT, car, overlap, plate


def texts(plates):
    return [plate.text for plate in plates]


def test_a_plate_has_all_its_parts():
    [found] = platewise.read(CAR)
    assert (found.text, found.rows, found.formatted, found.region) == (TEXT, (TEXT,), TEXT, None)
    assert found.confidence > 0.9
    assert len(found.char_confidences) == len(TEXT)
    assert overlap(found.box) > 0.8
    assert np.allclose([*found.corners[0], *found.corners[2]], BOX, atol=6)


@pytest.mark.parametrize(
    "image", [str(CAR), CAR.read_bytes(), PIL.Image.fromarray(car()), car(), car()[..., 1]], ids=type
)
def test_every_kind_of_input(image):
    assert texts(platewise.read(image)) == [TEXT]


def test_bgr_is_the_same_picture(pipeline):
    assert pipeline.read(car()[..., ::-1], bgr=True) == pipeline.read(car())


def test_detect_gives_boxes_alone():
    [found] = platewise.detect(CAR)
    assert found.text == ""
    assert overlap(found.box) > 0.8


@pytest.mark.parametrize("degrees", [-28, 28])
def test_tilted(pipeline, degrees):
    turned = cv2.warpAffine(car(), cv2.getRotationMatrix2D((480, 380), degrees, 1), (960, 640))
    [found] = pipeline.read(turned)
    (x0, y0), (x1, y1) = found.corners[:2]
    assert found.text == TEXT
    assert np.degrees(np.arctan2(y0 - y1, x1 - x0)) == pytest.approx(degrees, abs=4)


@pytest.mark.parametrize("zoom", [1, 4, 15])
def test_a_plate_that_fills_the_frame(pipeline, zoom):
    [found] = pipeline.read(cv2.resize(plate(margin=3), None, fx=zoom, fy=zoom))
    assert found.text == TEXT
    assert found.confidence > 0.9


def test_small_plates_in_a_4k_frame(pipeline):
    small, frame = car(0.3), np.full((2160, 3840, 3), 90, np.uint8)
    places = [(0, 0), (1801, 977), (3550, 1960)]
    for x, y in places:
        frame[y : y + small.shape[0], x : x + small.shape[1]] = small
    found = sorted(pipeline.read(frame), key=lambda plate: plate.box)
    assert texts(found) == [TEXT] * 3
    for each, (x, y) in zip(found, places, strict=True):
        assert overlap(each.box, np.multiply(BOX, 0.3) + np.array([x, y, x, y])) > 0.6


def test_a_phone_photo_is_answered_in_its_own_pixels(pipeline):
    [found] = pipeline.read(cv2.imencode(".jpg", car(6)[..., ::-1])[1].tobytes())
    assert found.text == TEXT
    assert np.allclose(found.corners[2], np.multiply(BOX[2:], 6), atol=30)


@pytest.mark.parametrize("part", [np.s_[:, :530], np.s_[:, 450:], np.s_[:381]], ids=["right", "left", "foot"])
def test_a_cut_off_plate_is_not_sure(pipeline, part):
    assert all(found.confidence < 0.5 for found in pipeline.read(car()[part]))


def test_an_unreadable_plate_has_no_text(pipeline):
    [found] = pipeline.read(cv2.resize(car(0.11), None, fx=1, fy=1))
    assert (found.text, found.confidence) == ("", 0)


@pytest.mark.parametrize("shape", [(1, 1), (2, 3000), (3000, 2), (480, 640)])
def test_noise_has_no_plates(pipeline, shape):
    noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    assert pipeline.read(noise) == []
    assert all(found.confidence < 0.5 for found in pipeline.read(noise, crop=True))


def test_crops(pipeline):
    [found] = pipeline.read(plate(), crop=True)
    assert (found.text, found.box) == (TEXT, (0, 0, 205, 50))


def test_a_plate_that_fills_little_of_its_crop(pipeline):
    [found] = pipeline.read(car()[200:600, 100:700], crop=True)
    assert found.text == TEXT
    assert np.allclose(found.corners[0], np.subtract(BOX[:2], (100, 200)), atol=6)


def test_regions_format_and_filters_filter():
    [found] = platewise.read(CAR, region="FR")
    assert (found.text, found.formatted, found.region) == (TEXT, "PW-482-KT", "fr")
    assert texts(platewise.read(CAR, region=["br"])) == [TEXT]
    assert platewise.read(CAR, region="br", strict=True) == []
    assert texts(platewise.read(CAR, pattern=r"PW\d+KT")) == [TEXT]
    assert platewise.read(CAR, pattern=r"\d+") == []


@pytest.mark.parametrize("crop", [False, True])
def test_read_many_keeps_order_and_goes_on_after_errors(pipeline, crop):
    good, blank = plate(3), np.zeros((50, 200), np.uint8)
    results = list(pipeline.read_many([good, b"junk", blank, good] * 5, crop=crop))
    assert all(isinstance(result, ImageError) for result in results[1::4])
    assert [texts(result) for result in results[::4] + results[3::4]] == [[TEXT]] * 10
    assert not any(found.text for result in results[2::4] for found in result)


def test_read_many_looks_only_a_little_ahead():
    taken = count()
    endless = (plate(3) for _ in taken)
    assert len(list(islice(Pipeline(threads=2).read_many(endless), 3))) == 3
    assert next(taken) < 20


def test_threads_can_share_a_pipeline():
    shared, images = Pipeline(), [car(scale) for scale in (0.5, 0.7, 1)] * 4
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(shared.read, images)) == [shared.read(image) for image in images]


@pytest.mark.parametrize("options", [{"threshold": 0}, {"threshold": 50}, {"threads": 0}])
def test_bad_options(options):
    with pytest.raises(OptionError):
        Pipeline(**options)
