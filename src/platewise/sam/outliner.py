"""From a plate's box to its corners, with Segment Anything as it comes: it needs no adapter to follow a box."""

import cv2
import numpy as np

from platewise.imaging.geometry import Box, Quad, box_to_quad, iou, quad_to_box
from platewise.imaging.masks import Region, find_regions
from platewise.imaging.picture import Picture
from platewise.imaging.warping import straighten
from platewise.networks.samlp import Prompt, SamLP
from platewise.sam.running import RunningSam

SIDE = 224  # one window of the encoder's attention
CLOSE_UP = 1.6  # times the box's longer side
LEAST_IOU_WITH_BOX, LEAST_FILL = 0.5, 0.85


class Outliner:
    def __init__(self, base: str, threads: int, side: int = SIDE) -> None:
        self._sam, self._side = RunningSam(SamLP(base, side), threads), side  # a new adapter changes nothing

    def corners(self, picture: Picture, box_xyxy: Box) -> Quad | None:
        """None if SAM sees nothing with four corners that fills most of the box."""
        ends = box_xyxy.reshape(2, 2)
        extent = np.ptp(ends, axis=0).max() * CLOSE_UP
        origin, zoom = ends.mean(0) - extent / 2, self._side / extent
        rgb, scale = picture.at_least(zoom)
        close_up = Picture(straighten(rgb, box_to_quad([*origin, *origin + extent]) * scale, (self._side, self._side)))
        box = ((ends - origin) * zoom).ravel()

        with self._sam.embedded(close_up) as embedding:
            logits, _ = self._sam.network.decode(embedding, Prompt(boxes=self._sam.in_input(box, close_up).flatten(1)))
            masks = self._sam.probabilities(logits[0], close_up)

        def agreement(region: Region) -> float:
            return float(iou(quad_to_box(region.corners), box))

        regions = [region for mask in masks for region in find_regions(mask, most=1)]
        plates = [
            region for region in regions if agreement(region) >= LEAST_IOU_WITH_BOX and _fill(region) >= LEAST_FILL
        ]
        best = max(plates, key=lambda region: agreement(region) * _fill(region), default=None)
        return None if best is None else np.asarray(best.corners / zoom + origin, np.float32)


def _fill(region: Region) -> float:
    """The share of its quad that a region covers."""
    return cv2.contourArea(region.outline) / max(cv2.contourArea(region.corners), 1)
