import cv2
import numpy as np
import pytest

from platewise.imaging.geometry import box_to_quad
from platewise.imaging.masks import fill_polygons, find_regions
from platewise.imaging.outlines import fit_corners

SIZE = (96, 64)
SKEWED = np.array([[12.3, 22], [70, 8.5], [74, 44], [14, 40.2]])


def test_a_pixel_is_filled_as_far_as_it_is_covered():
    mask = fill_polygons(
        [box_to_quad([0.5, 1, 2.25, 2]), box_to_quad([3, -5, 9, 1]), box_to_quad([7, 7, 9, 9])], (4, 2)
    )
    assert mask == pytest.approx(np.array([[0, 0, 0, 1], [0.5, 1, 0.25, 0]]), abs=0.01)


@pytest.mark.parametrize("degrees", [-35, 0, 20])
def test_a_filled_quad_gives_back_its_corners_in_order(degrees):
    quad = cv2.transform((SKEWED * 0.8 + 8)[None], cv2.getRotationMatrix2D((44, 32), degrees, 1))[0]
    [region] = find_regions(fill_polygons([quad], SIZE), (960, 320))
    assert region.corners / (10, 5) == pytest.approx(quad, abs=0.5)


def test_dents_holes_and_blunt_corners_do_not_move_the_corners():
    mask = fill_polygons([SKEWED], SIZE)
    mask[34:, 35:45] = mask[25:28, 50:55] = 0
    [region] = find_regions(cv2.GaussianBlur(mask, None, 1.2))
    assert region.corners == pytest.approx(SKEWED, abs=1.5)


def test_regions_come_best_first_and_specks_are_dropped():
    mask = np.zeros(SIZE[::-1], np.float32)
    mask[2:30, 2:60], mask[54:, 76:], mask[40, 40] = 0.7, 1, 1
    regions = find_regions(mask)
    assert [region.score for region in regions] == pytest.approx([1, 0.7])
    assert regions[0].box_xyxy == pytest.approx([76, 54, 96, 64])
    assert [region.score for region in find_regions(mask, most=1)] == pytest.approx([0.7])
    assert find_regions(mask * 0.5) == []


def test_any_noise_gives_finite_corners():
    noise = np.random.default_rng(0).random((48, 48), np.float32)
    regions = find_regions(noise, cut=0.7)
    assert len(regions) > 20 and all(np.isfinite(region.corners).all() for region in regions)


def test_a_triangle_gets_four_corners():
    assert fit_corners([[0, 0], [40, 0], [20, 8]]).shape == (4, 2)
