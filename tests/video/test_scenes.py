"""The shipped models on drawn footage of the kinds that cameras give."""

import cv2
import numpy as np
import pytest

import platewise
from platewise.video.camera import Camera
from platewise.video.watching import Watcher, watch
from tests.video.clips import at_rate, driving, plate_box, put_car, road, write_clip

A, LIKE_A, B = "KT482AB", "KT483AB", "MX905LR"
ACROSS = {0: -100, 2: 740}
UNEVEN_TIMES = np.cumsum(np.random.default_rng(0).choice([0.02, 0.04, 0.3, 0.7], 24))


def later(way, seconds):
    return {time + seconds: x for time, x in way.items()}


def hidden(scene, start, end):
    def with_van(seconds):
        picture = scene(seconds)
        if start <= seconds < end:
            picture[120:, 180:460] = 60, 70, 110
        return picture

    return with_van


def behind_post(scene):
    def with_post(seconds):
        picture = scene(seconds)
        picture[:, 260:380] = 90, 80, 70
        return picture

    return with_post


def at_night(scene):
    random = np.random.default_rng(0)
    return lambda seconds: (scene(seconds) * 0.35 + random.normal(10, 7, (360, 640, 1))).clip(0, 255).astype(np.uint8)


def shaking(scene):
    random = np.random.default_rng(0)
    return lambda seconds: np.roll(scene(seconds), random.integers(-7, 8, 2), (0, 1))


def captioned(scene):
    def with_captions(seconds):
        picture = scene(seconds)
        picture[4:34, 8:150] = 255
        picture[326:356, 480:632] = 0
        cv2.putText(picture, "CAM 0412", (14, 28), cv2.FONT_HERSHEY_DUPLEX, 0.85, (0, 0, 0), 2)
        cv2.putText(picture, f"14B 028{int(seconds):02}", (486, 350), cv2.FONT_HERSHEY_DUPLEX, 0.8, (255,) * 3, 2)
        return picture

    return with_captions


def in_infrared(scene):
    """A plate camera at night sees nothing but the plate's reflection."""

    def plate_alone(seconds):
        picture = scene(seconds)
        is_white = cv2.dilate((picture.min(2) > 215).astype(np.uint8), np.ones((7, 7)))
        return np.maximum(picture * is_white[..., None], 12)

    return plate_alone


def approaching(seconds):
    return put_car(road(), A, 320, 120 + 30 * seconds, width=18 * 1.7**seconds)


SCENES = {
    "a car passes": (driving((A, ACROSS)), at_rate(2.5), [A]),
    "nothing passes": (driving(), at_rate(2), []),
    "it is gone in a quarter of a second": (driving((A, {0.5: -100, 0.83: 740})), at_rate(1.5, 30), [A]),
    "one frame a second": (driving((A, {0: 100, 2: 540}), (B, {3: 100, 5: 540})), at_rate(7, 1), [A, B]),
    "one frame of each car": (driving((A, {0: 300, 1: 300}), (B, {2: 310, 3: 310})), at_rate(4, 0.5), [A, B]),
    "uneven frame times": (driving((A, {0: -100, 5: 740})), UNEVEN_TIMES, [A]),
    "it stops at a barrier": (driving((A, {0: -100, 1: 320, 7: 320, 8: 740})), at_rate(8.5), [A]),
    "it is parked throughout": (driving((A, {0: 320, 99: 320})), at_rate(90, 2), [A]),
    "a van hides it for a moment": (hidden(driving((A, {0: 320, 9: 320})), 2, 5), at_rate(7, 5), [A]),
    "a van hides it for a minute": (hidden(driving((A, {0: 320, 99: 320})), 4, 64), at_rate(68, 2), [A]),
    "it creeps behind a post": (behind_post(driving((A, {0: 100, 8: 540}))), at_rate(8), [A]),
    "it creeps out from behind a post": (behind_post(driving((A, {0: 320, 5: 480}))), at_rate(5), [A]),
    "it creeps into the picture": (driving((A, {0: -45, 5: 110})), at_rate(5), [A]),
    "it comes from afar": (approaching, at_rate(4), [A]),
    "similar plates side by side": (
        driving((A, {0: 130, 3: 230}), (LIKE_A, {0: 400, 3: 500})),
        at_rate(3),
        [A, LIKE_A],
    ),
    "similar plates in a row": (driving((A, ACROSS), (LIKE_A, later(ACROSS, 0.8))), at_rate(3), [A, LIKE_A]),
    "similar plates at one barrier": (
        driving((A, {0: 320, 2: 320, 2.5: 740}), (LIKE_A, {2.3: -100, 2.8: 320, 6: 320})),
        at_rate(6, 1),
        [A, LIKE_A],
    ),
    "it comes back a minute later": (driving((A, ACROSS), (A, later(ACROSS, 60))), at_rate(63, 3), [A, A]),
    "night": (at_night(driving((A, {0: 160, 9: 160}), (B, {2: 760, 4: 450}))), at_rate(6, 5), [A, B]),
    "only the plate shines, and briefly": (in_infrared(driving((A, {0.1: -100, 0.5: 740}))), at_rate(1.5, 25), [A]),
    "the camera shakes": (shaking(driving((A, {0: 320, 9: 320}))), at_rate(6), [A]),
    "captions": (captioned(driving((A, later(ACROSS, 2)))), at_rate(6, 5), [A]),
    "the plate is a smear": (lambda seconds: put_car(road(), A, 100 + 200 * seconds, smear=19), at_rate(2), [""]),
}


@pytest.mark.parametrize(("scene", "times", "texts"), SCENES.values(), ids=SCENES)
def test_one_event_for_each_vehicle(tmp_path, scene, times, texts):
    events = list(watch(write_clip(tmp_path / "clip.mp4", scene, times), ended=True))

    for kind in ("seen", "ended"):
        assert sorted(event.text for event in events if event.type == kind) == sorted(texts)
    assert len({event.id for event in events}) == len(texts)


def test_the_event_comes_early_and_its_end_completes_it(one_car):
    seen, ended = platewise.watch(one_car, ended=True)

    assert (seen.type, ended.type, seen.id, seen.source) == ("seen", "ended", ended.id, str(one_car))
    assert seen.first_seconds == ended.first_seconds == pytest.approx(0.7, abs=0.21)
    assert seen.last_seconds < 1.5 < 1.9 < ended.last_seconds < 2.5
    assert (ended.last_time - ended.first_time).total_seconds() == pytest.approx(
        ended.last_seconds - seen.first_seconds
    )
    assert seen.frames < ended.frames
    assert ended.direction == "right"
    assert seen.confidence > 0.9
    assert np.array(seen.box)[[1, 3]] == pytest.approx(plate_box(0)[[1, 3]], abs=5)
    assert platewise.read(seen.crop_jpeg, crop=True)[0].text == A


def test_a_still_scene_is_hardly_searched(tmp_path):
    scene = captioned(at_night(driving((A, {0: 320, 99: 320}))))
    watcher = Watcher([Camera(write_clip(tmp_path / "clip.mp4", scene, at_rate(40, 5)))])

    assert [event.text for event in watcher] == [A, A]
    assert watcher.feeds[0].frames == 200
    assert watcher.feeds[0].searched < 20


def test_the_toll_gate(shared):
    texts = [event.text for event in watch(shared / "data" / "toll-gate.mp4")]

    assert [text for text in texts if text != "15C17174"] == ["34A36837", "34A23126", "89C20339"]
    assert len(texts) == len(set(texts))
