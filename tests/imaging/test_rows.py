import numpy as np

from platewise.imaging.geometry import box_to_quad
from platewise.imaging.rows import as_line

RED, BLUE = (255, 0, 0), (0, 0, 255)
PLATE = np.repeat(np.uint8([[RED] * 100, [BLUE] * 100]), 40, axis=0)
CORNERS = box_to_quad([0, 0, 100, 80])


def test_one_row_keeps_its_top_and_bottom():
    line = as_line(PLATE, CORNERS, (128, 32), (0, 0), two_rows=False)
    assert line.shape == (32, 128, 3)
    assert (line[:15] == RED).all() and (line[17:] == BLUE).all()


def test_two_rows_lie_side_by_side_each_with_a_strip_of_the_other():
    line = as_line(PLATE, CORNERS, (128, 32), (0, 0), two_rows=True)
    assert line.shape == (32, 128, 3)
    assert (line[:25, :64] == RED).all() and (line[-4:, :64] == BLUE).all()
    assert (line[-25:, 64:] == BLUE).all() and (line[:4, 64:] == RED).all()
