"""The picture that the project draws itself, and scenes made from it."""

from pathlib import Path

import cv2
import numpy as np

from platewise.imaging.decoding import load_rgb
from platewise.imaging.geometry import iou

CAR = Path(__file__).parents[1] / "examples" / "car.jpg"
TEXT = "PW482KT"
BOX = (378, 354, 583, 404)


def car(scale=1.0):
    return cv2.resize(load_rgb(CAR), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def plate(margin=0):
    x0, y0, x1, y1 = BOX
    return car()[y0 - margin : y1 + margin, x0 - margin : x1 + margin]


def overlap(box, other=BOX):
    return float(iou(np.float32(box), np.float32(other)))
