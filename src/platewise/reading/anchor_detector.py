"""Detectors of kind `anchors`: one look at the whole picture, resized to the model's side."""

from pathlib import Path

import cv2
import numpy as np

from platewise.imaging.picture import Picture
from platewise.imaging.warping import resize
from platewise.reading.box_detector import PADDING_GREY, STRIDE, merge_cells
from platewise.reading.folders import ONNX_FILE, ModelSpec
from platewise.reading.protocols import Detection
from platewise.reading.runtime import Network


class AnchorDetector:
    def __init__(self, folder: Path, threads: int) -> None:
        self._side = ModelSpec.load(folder).input_size[0]
        self._network = Network(folder / ONNX_FILE, threads, {"boxes": 4})

    def detect(self, picture: Picture, threshold: float) -> list[Detection]:
        scale = self._side / max(picture.size)
        width, height = (max(1, round(side * scale)) for side in picture.size)
        view = resize(picture.at_least(scale)[0], (width, height))
        # Padding to a square would cost a wide photo nearly twice the time.
        padded = cv2.copyMakeBorder(
            view, 0, -height % STRIDE, 0, -width % STRIDE, cv2.BORDER_CONSTANT, value=PADDING_GREY
        )
        [scores], [boxes] = self._network.run(np.asarray(padded, np.uint8)[None])
        to_picture = np.tile(np.divide(picture.size, (width, height), dtype=np.float32), 2)
        likely = scores >= threshold
        return list(merge_cells(scores[likely], boxes[likely] * to_picture, picture))
