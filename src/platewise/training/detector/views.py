"""The detector's batches: parts of photos at many scales, some with a plate pasted in."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from platewise.datasets.synth import PlateGenerator, PlateImage, paste, photograph_scene, pose
from platewise.imaging.geometry import Box, Image, Quad, Size, area, box_to_quad, intersection, quad_to_box
from platewise.imaging.warping import shrink
from platewise.reading.box_detector import PADDING_GREY
from platewise.training.detector.scenes import Scene
from platewise.training.pool import Pool
from platewise.training.recipe import Arrays

SIZE = (384, 256)
USUAL_LONG_SIDE = 640
PLATE_WIDTHS, PASTED_WIDTHS = (13, 370), (15, 260)  # pixels at SIZE, drawn evenly in the logarithm
MOST_ENLARGEMENT = 3.5
AIMED_SHARE, SCALED_BY_PLATE_SHARE, MIRRORED_SHARE, GREY_SHARE = 0.8, 0.6, 0.3, 0.3
REAL_SHARE_OF_PASTED = 0.65
ROOM_AROUND_PASTED = np.array([-20, -20, 20, 20], np.float32)
LEAST_SHOWN_TO_FIND, LEAST_SHOWN_TO_EXCUSE, LEAST_AREA_TO_FIND = 0.65, 0.15, 36
DAMAGE = 0.6


class View(NamedTuple):
    rgb: Image
    boxes: Box
    wanted: NDArray[np.bool_]
    """False for a box that is left unjudged."""


@dataclass(frozen=True)
class Framing:
    size: Size = SIZE
    """Of a view. The widest plates grow with its width."""
    usual_long_side: int = USUAL_LONG_SIDE
    """Of a whole photo, as the detector will see it in reading."""


@dataclass(frozen=True)
class DetectorBatches:
    scenes: Pool[Scene]
    plates: Pool[PlateImage]
    generator: PlateGenerator
    size: int
    pasted_share: float
    framing: Framing = Framing()

    def __call__(self, rng: np.random.Generator) -> Arrays:
        return stacked(self.views(rng))

    def views(self, rng: np.random.Generator) -> list[View]:
        views = [self.view(self.scenes.pick(rng), rng) for _ in range(self.size)]
        views = [self._with_any_plate(view, rng) if rng.random() < self.pasted_share else view for view in views]
        return [view._replace(rgb=photograph_scene(view.rgb, rng, DAMAGE)) for view in views]

    def view(self, scene: Scene, rng: np.random.Generator) -> View:
        """Where the scene does not reach, the view shows another, or else the grey that reading pads with."""
        view = without_plates(np.full((*self.framing.size[::-1], 3), PADDING_GREY, np.uint8))
        if rng.random() >= GREY_SHARE:
            view = _with_scene(view, self.scenes.pick(rng), self.framing, rng)
        return _with_scene(view, scene, self.framing, rng)

    def _with_any_plate(self, view: View, rng: np.random.Generator) -> View:
        real = len(self.plates) and rng.random() < REAL_SHARE_OF_PASTED
        return with_plate(view, self.plates.pick(rng) if real else self.generator.draw(rng), rng)


def without_plates(rgb: Image) -> View:
    return View(rgb, np.zeros((0, 4), np.float32), np.zeros(0, bool))


def _with_scene(view: View, scene: Scene, framing: Framing, rng: np.random.Generator) -> View:
    rgb = scene.rgb()
    size = np.array(rgb.shape[1::-1])
    move = _random_move(scene, size, framing, rng)
    hidden = area(intersection(view.boxes, _moved_boxes(box_to_quad([0, 0, *size])[None], move))) / area(view.boxes)
    moved = _moved_boxes(scene.quads, move)
    clipped = intersection(moved, np.array([[0, 0, *framing.size]], np.float32))
    shown = np.concatenate([1 - hidden, area(clipped) / np.maximum(area(moved), 1)])
    boxes = np.concatenate([view.boxes, clipped])
    wanted = np.concatenate([view.wanted, scene.labelled])
    wanted &= (shown > LEAST_SHOWN_TO_FIND) & (area(boxes) > LEAST_AREA_TO_FIND)
    seen = shown > LEAST_SHOWN_TO_EXCUSE
    return View(_warp(rgb, move, view.rgb), boxes[seen], wanted[seen])


def _moved_boxes(quads: Quad, move: NDArray[np.float64]) -> Box:
    corners = quads @ move[:, :2].T + move[:, 2]
    return np.concatenate([corners.min(1), corners.max(1)], 1).astype(np.float32)


def with_plate(view: View, plate: PlateImage, rng: np.random.Generator) -> View:
    """Paste the plate at a random place, unless it would crowd another."""
    corners = pose(plate.aspect, rng, rng.uniform(0.1, 1.2))
    corners = corners - corners.min(0)
    height, width = view.rgb.shape[:2]
    corners *= min(_plate_width(rng, PASTED_WIDTHS, width) / corners[:, 0].max(), height / corners[:, 1].max())
    corners += ((width, height) - corners.max(0)) * rng.random(2)
    box = quad_to_box(corners)[None]
    if area(intersection(view.boxes, box + ROOM_AROUND_PASTED)).any():
        return view
    return View(paste(plate, corners, view.rgb), np.concatenate([view.boxes, box]), np.append(view.wanted, True))


def stacked(views: Sequence[View]) -> Arrays:
    """Pad the lists of boxes to one length."""
    shape = len(views), max(1, *(len(view.boxes) for view in views))
    boxes, wanted, excused = np.zeros((*shape, 4), np.float32), np.zeros(shape, bool), np.zeros(shape, bool)
    for index, view in enumerate(views):
        place = np.s_[index, : len(view.boxes)]
        boxes[place], wanted[place], excused[place] = view.boxes, view.wanted, ~view.wanted
    return {"views": np.stack([view.rgb for view in views]), "boxes": boxes, "wanted": wanted, "excused": excused}


def _random_move(
    scene: Scene, size: NDArray[np.int64], framing: Framing, rng: np.random.Generator
) -> NDArray[np.float64]:
    """The 2 x 3 matrix from a scene's pixels to a view's."""
    usual = min(1, framing.usual_long_side / size.max())
    scale, centre = usual * math.exp(rng.uniform(-0.5, 0.6)), size * rng.uniform(0.25, 0.75, 2)
    if scene.labelled.any() and rng.random() < AIMED_SHARE:
        quad = rng.choice(scene.quads[scene.labelled])
        centre = quad.mean(0)
        if rng.random() < SCALED_BY_PLATE_SHARE:
            width = _plate_width(rng, PLATE_WIDTHS, framing.size[0])
            scale = np.clip(width / max(np.ptp(quad[:, 0]), 1), usual / 4, MOST_ENLARGEMENT)
    stretch = math.exp(rng.normal(0, 0.1))
    angle = rng.normal(0, rng.choice([0, 0.05, 0.25], p=[0.35, 0.53, 0.12]))
    mirror = -1 if rng.random() < MIRRORED_SHARE else 1
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    linear = turn * [mirror * scale * stretch, scale / stretch]
    return np.column_stack([linear, framing.size * rng.uniform(0.1, 0.9, 2) - linear @ centre])


def _warp(rgb: Image, move: NDArray[np.float64], behind: Image) -> Image:
    # Shrink first, as reading does: warping alone would alias.
    small = shrink(rgb, min(1, 1.5 * math.sqrt(abs(np.linalg.det(move[:, :2])))))
    linear = move[:, :2] * np.divide(rgb.shape[1::-1], small.shape[1::-1])
    between_centres = np.column_stack([linear, move[:, 2] + linear.sum(1) / 2 - 0.5])
    warped = cv2.warpAffine(small, between_centres, behind.shape[1::-1], behind, borderMode=cv2.BORDER_TRANSPARENT)
    return np.asarray(warped, np.uint8)


def _plate_width(rng: np.random.Generator, widths: tuple[int, int], view_width: int) -> float:
    return math.exp(rng.uniform(math.log(widths[0]), math.log(widths[1] * view_width / SIZE[0])))
