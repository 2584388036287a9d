"""Outlining and captioning plates."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from platewise.imaging.geometry import Box, Image, box_to_quad, quad_to_box
from platewise.results.plate import SURE_CONFIDENCE, Plate
from platewise.results.vehicle import Vehicle
from platewise.text.glyphs import render_text

SURE, UNSURE, UNREAD = (40, 220, 110), (255, 190, 40), (255, 110, 100)
VEHICLE = (150, 170, 255)
_LEAST_CROP_WIDTH = 180  # room for a long caption


def draw_plates(rgb: Image, plates: Iterable[Plate]) -> Image:
    """A copy with each plate outlined and captioned: green if its text is sure, amber if not, red if it has none."""
    canvas = rgb.copy()
    caption_height = _caption_height(rgb)
    plates = list(plates)
    for vehicle in dict.fromkeys(plate.vehicle for plate in plates):
        if vehicle:
            _draw_vehicle(canvas, vehicle, caption_height)
    for plate in reversed(plates):  # the best plate ends up on top
        colour = UNREAD if not plate.text else SURE if plate.confidence >= SURE_CONFIDENCE else UNSURE
        outline = np.rint(plate.corners).astype(np.int32)
        cv2.polylines(canvas, [outline], True, colour, max(2, caption_height // 12), cv2.LINE_AA)
        if plate.text:
            caption = _caption(f"{plate.formatted or plate.text}  {plate.confidence:.2f}", caption_height, colour)
            _place(canvas, caption, quad_to_box(plate.corners))
    return canvas


def save_drawing(path: Path, rgb: Image, plates: Sequence[Plate]) -> None:
    """Save what `draw_plates` gives, in the format that the path's suffix names."""
    height, width = rgb.shape[:2]
    if any(plate.box[3] - plate.box[1] > height / 2 for plate in plates):  # a crop: its caption would hide it
        rgb = np.pad(rgb, ((0, 2 * _caption_height(rgb)), (0, max(0, _LEAST_CROP_WIDTH - width)), (0, 0)))
    path.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(draw_plates(rgb, plates)).save(path, quality=90, compress_level=1)


def _draw_vehicle(canvas: Image, vehicle: Vehicle, caption_height: int) -> None:
    outline = np.rint(box_to_quad(vehicle.box)).astype(np.int32)
    cv2.polylines(canvas, [outline], True, VEHICLE, max(1, caption_height // 16), cv2.LINE_AA)
    _place(canvas, _caption(vehicle.kind, caption_height, VEHICLE), np.array(vehicle.box, np.float32))


def _caption_height(rgb: Image) -> int:
    return max(18, max(rgb.shape) // 55)


def _caption(text: str, height: int, colour: tuple[int, int, int]) -> Image:
    ink = np.pad(render_text(text, height), ((1, 1), (height // 4, height // 4)))
    return ((255 - ink[..., None]) * (np.array(colour) / 255)).astype(np.uint8)


def _place(canvas: Image, caption: Image, box_xyxy: Box) -> None:
    """Above the box, or below it where there is no room, and always inside the picture."""
    height, width = np.minimum(caption.shape[:2], canvas.shape[:2])
    left, top, _, bottom = box_xyxy
    gap = height // 6
    y = int(np.clip(top - height - gap if top >= height + gap else bottom + gap, 0, canvas.shape[0] - height))
    x = int(np.clip(left, 0, canvas.shape[1] - width))
    canvas[y : y + height, x : x + width] = caption[:height, :width]
