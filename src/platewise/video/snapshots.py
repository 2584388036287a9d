"""A camera's picture with its zones and a pixel grid drawn on it."""

from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from platewise.errors import OptionError, VideoError
from platewise.imaging.geometry import Image
from platewise.video.addresses import parse_address
from platewise.video.camera import Camera
from platewise.video.drawing import outline_zones
from platewise.video.recordings import Recording
from platewise.video.writing import is_same_file
from platewise.video.zones import Area, parse_zones

_GRID_STEPS = (20, 50, 100, 200, 500, 1000)
_MOST_WAIT_SECONDS = 10
_MOST_GRID_LINES = 16
_WHITE, _BLACK = (255, 255, 255), (0, 0, 0)


def save_snapshot(camera: Camera, path: Path) -> None:
    """The first key frame, as those before it may be grey. What lies outside the zones is dimmed."""
    if path.suffix.lower() not in (".jpg", ".jpeg", ".png"):
        raise OptionError(f"{path}: a snapshot's name must end in .jpg or .png")
    if is_same_file(path, Path(camera.address)):
        raise OptionError(f"{path}: the snapshot would overwrite its source")
    zones = parse_zones(camera.zone)
    with Recording(parse_address(camera.address)) as recording:
        frame = next((each for each in recording if each.decoded.key_frame or each.seconds > _MOST_WAIT_SECONDS), None)
    if frame is None:
        raise VideoError(f"{camera.name}: it gives no picture")
    area, rgb = Area(zones, frame.size), frame.rgb()
    canvas = np.where(area.mask()[..., None], rgb, rgb // 2)
    _draw_grid(canvas)
    outline_zones(canvas, area)
    try:
        PIL.Image.fromarray(canvas).save(path)
    except OSError as error:
        raise VideoError(f"{path}: cannot be written ({error.strerror or error})") from None


def _draw_grid(canvas: Image) -> None:
    height, width = canvas.shape[:2]
    step = next(step for step in _GRID_STEPS if max(width, height) <= step * _MOST_GRID_LINES)
    for lines in (canvas[:, step::step], canvas[step::step]):
        lines[...] = lines // 2 + 128
    scale = max(0.35, step / 200)
    gap = round(6 * scale)
    for x in range(step, width, step):
        _label(canvas, str(x), x + gap, 5 * gap, scale)
    for y in range(step, height, step):
        _label(canvas, str(y), gap, y - gap, scale)


def _label(canvas: Image, text: str, x: int, y: int, scale: float) -> None:
    thickness = max(1, round(1.5 * scale))
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, scale, thickness)
    cv2.rectangle(canvas, (x - 2, y - height - 2), (x + width + 2, y + 2), _BLACK, cv2.FILLED)
    cv2.putText(canvas, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, scale, _WHITE, thickness, cv2.LINE_AA)
