import numpy as np
import pytest

from platewise.imaging.ink import INK, PAPER, as_print


@pytest.mark.parametrize(("ground", "ink"), [(220, 40), (30, 200), (120, 100)])
def test_only_the_large_signs_are_left_and_they_are_black(ground, ink):
    signs = np.zeros((60, 200), bool)
    for left in range(30, 170, 25):
        signs[15:45, left : left + 10] = True
    plate = np.where(signs, ink, ground).astype(np.uint8)
    plate[12:15, 4:196] = ink  # a frame that touches every sign
    plate[50:55, 60:140:3] = ink  # small print
    plate[:, :6] = ink  # the car

    page = as_print(np.dstack([plate] * 3), border=5)
    assert np.array_equal(page, np.pad(np.where(signs, INK, PAPER), 5, constant_values=PAPER))


@pytest.mark.parametrize("grey", [0, 128, 255])
def test_a_blank_crop_gives_blank_paper(grey):
    assert (as_print(np.full((40, 160, 3), grey, np.uint8), border=2) == PAPER).all()
