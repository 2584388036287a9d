"""The one slow test. It downloads 375 MB once."""

import cv2
import numpy as np
import pytest
from huggingface_hub import snapshot_download

from platewise.cli.label import DEFAULT_SAM
from platewise.imaging.geometry import box_to_quad, quad_to_box
from platewise.imaging.picture import Picture
from platewise.sam.outliner import Outliner
from tests.sample import BOX, car


def test_vit_b_outlines_a_turned_plate_in_a_loose_box():
    try:
        snapshot_download(DEFAULT_SAM, allow_patterns=["config.json", "*.safetensors"])
    except Exception as error:  # the hub's client lets its HTTP library's own errors through
        pytest.skip(f"needs {DEFAULT_SAM} from Hugging Face ({type(error).__name__})")
    rgb, turn = car(), cv2.getRotationMatrix2D((480, 380), 15, 1)
    corners = box_to_quad(BOX) @ turn[:, :2].T + turn[:, 2]
    loose = quad_to_box(corners) + np.float32([-6, -6, 6, 6])
    found = Outliner(DEFAULT_SAM, 1).corners(Picture(cv2.warpAffine(rgb, turn, rgb.shape[1::-1])), loose)
    assert np.abs(found - corners).max() < 12  # SAM takes in the frame; the box's corners are 50 off
