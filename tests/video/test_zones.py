import numpy as np
import pytest

from platewise.errors import OptionError
from platewise.video.motion import MotionGate
from platewise.video.watching import watch
from platewise.video.zones import Area, parse_zones
from tests.video.clips import SIZE, at_rate, driving, plate_box, put_car, road, write_clip


@pytest.mark.parametrize(
    "zone",
    [
        "320,0,640,180",
        " 320, 0; 640, 180 ",
        "50%,0,100%,50%",
        "0.5 0 1 0.5",
        (320, 0, 640, 180),
        [[320, 0], [640, 0], [640, 180], [320, 180]],
        "(320,0) (640,0) (640,180) (320,180)",
        ["320,0,640,180"],
        np.array([320, 0, 640, 180]),
    ],
)
def test_spellings_of_one_zone(zone):
    [parsed] = parse_zones(zone)

    assert parsed.in_pixels(SIZE).tolist() == [[320, 0], [640, 0], [640, 180], [320, 180]]


@pytest.mark.parametrize(
    "zone", ["", "left", "1,2,3", "300,200,100,50", "0,0,50%,200", "-5,0,9,9", "0,0,nan,9", "0,0 5,5 9,9", 7]
)
def test_nonsense_is_refused(zone):
    with pytest.raises(OptionError, match="zone"):
        parse_zones(zone)


@pytest.fixture(scope="module")
def two_lanes(tmp_path_factory):
    scene = driving(("KT482AB", {0: 150, 9: 150}), ("MX905LR", {0: 480, 9: 480}))
    return write_clip(tmp_path_factory.mktemp("clips") / "lanes.mp4", scene, at_rate(1))


def test_only_plates_in_the_zone_count_and_boxes_are_in_the_whole_frame(two_lanes):
    [event] = watch(two_lanes, zone="460,150,640,360")  # it cuts through the plate

    assert event.text == "MX905LR"
    assert event.box == pytest.approx(plate_box(480), abs=5)


def test_polygons_and_several_zones(two_lanes):
    assert [event.text for event in watch(two_lanes, zone="0,0 640,0 0,360")] == ["KT482AB"]
    assert len(list(watch(two_lanes, zone=["100,200,200,240", "430,200,530,240"]))) == 2


def test_a_zone_outside_the_picture_is_an_error(two_lanes):
    with pytest.raises(OptionError, match=r"lanes\.mp4: .* 640 x 360"):
        list(watch(two_lanes, zone="700,0,900,100"))


def test_the_gate_ignores_noise_and_what_moves_outside_the_zone():
    gate, random = MotionGate(Area(parse_zones("0,0,320,360"), SIZE)), np.random.default_rng(0)

    def passes(picture):
        return gate.check((picture[..., 1] + random.normal(0, 8, SIZE[::-1])).clip(0, 255).astype(np.uint8)) is not None

    assert passes(road())
    assert not passes(road())
    assert not passes(put_car(road(), "KT482AB", 500))
    assert passes(put_car(road(), "KT482AB", 100, width=20))


def test_slow_motion_adds_up():
    gate = MotionGate(Area((), SIZE))
    fading = [(road() * (1 - step / 100) + put_car(road(), "A1", 320) * (step / 100)) for step in range(50)]

    assert sum(gate.check(picture[..., 1].astype(np.uint8)) is not None for picture in fading) > 1
