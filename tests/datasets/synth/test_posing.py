import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from platewise.datasets.synth import PlateImage, backdrop, cut_out, frame, paste, photograph, photograph_scene, pose
from platewise.datasets.synth.canvas import PLATE_AREA
from platewise.imaging.geometry import box_to_quad, quad_to_box
from tests.datasets.synth.drawing import draw, frontal

seeds = st.integers(0, 2**32)


def white_plate():
    rgba = np.zeros((96, 208, 4), np.uint8)
    rgba[..., :3] = rgba[(*PLATE_AREA, 3)] = 255
    return PlateImage(rgba, (), 3.0)


@given(seeds, st.floats(0.9, 5), st.floats(0, 1.6))
def test_a_pose_is_convex_and_clockwise(seed, aspect, strength):
    corners = pose(aspect, np.random.default_rng(seed), strength)
    assert cv2.isContourConvex(corners)
    assert cv2.contourArea(corners, oriented=True) > 0


def test_framing_leaves_the_margins():
    corners = frame(pose(3, np.random.default_rng(0)), (150, 60), [0.1, 0.5, 0.4, -0.3])
    assert quad_to_box(corners) == pytest.approx([10, 25, 110, 75], abs=1e-3)


@pytest.mark.parametrize("box", [(20, 10, 180, 70), (51, 31, 81, 41)])
def test_a_plate_lands_on_its_corners_at_any_size(box):
    background = np.zeros((90, 200, 3), np.uint8)
    moments = cv2.moments(paste(white_plate(), box_to_quad(box), background)[..., 0])
    left, top, right, bottom = box
    assert moments["m00"] / 255 == pytest.approx((right - left) * (bottom - top), rel=0.03)
    centre = moments["m10"] / moments["m00"] + 0.5, moments["m01"] / moments["m00"] + 0.5
    assert centre == pytest.approx(((left + right) / 2, (top + bottom) / 2), abs=0.15)
    assert not background.any()


def test_a_plate_outside_the_picture_changes_nothing():
    for box in [(-300, -90, -200, -60), (300, 200, 400, 230)]:
        assert not paste(white_plate(), box_to_quad(box), np.zeros((50, 50, 3), np.uint8)).any()


def test_cutting_out_undoes_pasting(world):
    plate = draw(world, 1)[0]
    corners = np.float32([[40, 30], [360, 50], [350, 170], [45, 150]])
    again = cut_out(paste(plate, corners, np.zeros((200, 400, 3), np.uint8)), corners, plate.rows)
    assert np.median(cv2.absdiff(again.rgba[PLATE_AREA], plate.rgba[PLATE_AREA])[..., :3]) < 5
    assert again.aspect == pytest.approx(320 / 120, rel=0.01)


def test_what_a_crop_does_not_show_is_transparent():
    alpha = cut_out(np.zeros((30, 100, 3), np.uint8), box_to_quad([0, 0, 100, 30])).rgba[..., 3]
    assert alpha[20:76, 28:180].all()
    assert not alpha[:14].any()


@given(seeds, st.integers(1, 70), st.integers(1, 140), st.floats(0, 1), st.sampled_from([photograph, photograph_scene]))
def test_damage_keeps_the_size_and_the_original_and_follows_the_seed(seed, height, width, strength, damage):
    photos = [np.random.default_rng(0).integers(256, size=(9, 300, 3), dtype=np.uint8)][: seed % 2]
    rgb = backdrop(photos, (width, height), np.random.default_rng(seed))
    original = rgb.copy()
    first, second = (damage(rgb, np.random.default_rng(seed), strength) for _ in range(2))
    assert (first.shape, first.dtype) == ((height, width, 3), np.uint8)
    assert np.array_equal(first, second)
    assert np.array_equal(rgb, original)


def test_more_strength_does_more_damage(world):
    rgb, rng = frontal(draw(world, 1)[0]), np.random.default_rng(0)
    gentle, harsh = (np.mean([cv2.absdiff(photograph(rgb, rng, level), rgb) for _ in range(100)]) for level in (0, 1))
    assert harsh > 1.3 * gentle
