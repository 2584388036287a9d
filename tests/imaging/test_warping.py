import numpy as np
import pytest

from platewise.imaging.geometry import box_to_quad, containment, iou
from platewise.imaging.warping import shrink, straighten, widen
from tests.sample import car

STRIPES = np.tile(np.uint8([0, 255])[None, :, None], (1200, 1200, 3))


@pytest.mark.parametrize("scale", [0.5, 1 / 3, 0.11])
def test_shrinking_does_not_alias(scale):
    assert shrink(STRIPES, scale).std() < 2


def test_straightening_does_not_alias():
    assert straighten(STRIPES, box_to_quad([100, 100, 601, 300]), (128, 48)).std() < 12


def test_straightening_an_upright_box_is_cropping():
    rgb = car()
    crop = straighten(rgb, box_to_quad([400, 360, 500, 400]), (120, 60), margin=(0.1, 0.25))
    assert np.array_equal(crop, rgb[350:410, 390:510])


def test_widening():
    assert np.allclose(widen(box_to_quad([0, 0, 100, 20]), 0.1, -0.25), box_to_quad([-10, 5, 110, 15]))


def test_overlaps():
    boxes = np.float32([[0, 0, 10, 10], [0, 0, 5, 10], [20, 20, 30, 30], [3, 3, 3, 3]])
    assert iou(boxes, boxes[0]).tolist() == [1, 0.5, 0, 0]
    assert containment(boxes, boxes[0]).tolist() == [1, 1, 0, 0]
