"""What light, a lens, a sensor and compression do to a picture. Strength 0 is gentle and 1 is harsh."""

import math

import cv2
import numpy as np

from platewise.datasets.synth.canvas import blend, resize
from platewise.datasets.synth.dice import Dice
from platewise.imaging.geometry import Image, Size

_TO_GREY = np.tile([0.299, 0.587, 0.114], (3, 1))
_LEVELS = np.arange(256, dtype=np.float32) / 255
# The shares of a crop's width and height that are left when the plate is far away, from mild to harsh.
_RESOLUTIONS = [
    *[(1, 1), (1, 1), (1, 1), (0.88, 0.83), (1, 0.67), (0.75, 0.67), (0.81, 0.5), (0.56, 0.83)],
    *[(0.56, 0.5), (0.5, 0.67), (0.44, 0.5), (0.56, 0.33)],
]
_MILD_RESOLUTIONS, _HARSH = 8, 0.6


def photograph(rgb: Image, rng: np.random.Generator, strength: float = 0.72) -> Image:
    """Damage a plate's crop with dirt, light, blur, glare, few pixels, noise, JPEG and lost contrast."""
    dice, size = Dice(rng), _size(rgb)
    if dice.chance(0.3 * strength):
        rgb = _dirt(rgb, dice)
    rgb = _lens(_exposure(_shadows(rgb, dice, strength), dice, strength), dice, strength)
    across, down = dice.choice(_RESOLUTIONS if strength > _HARSH else _RESOLUTIONS[:_MILD_RESOLUTIONS])
    small = max(1, round(size[0] * across)), max(1, round(size[1] * down))
    # Some cameras shrink with aliasing.
    rgb = resize(rgb, small) if dice.chance(0.85) else np.asarray(cv2.resize(rgb, small), np.uint8)
    rgb = resize(_sensor(rgb, dice, strength), size)
    if faintness := dice.sometimes(0.06, 0, 0.8):
        veil = [dice.uniform(0, 160) * faintness for _ in range(3)]
        rgb = np.asarray(cv2.transform(rgb, np.column_stack([np.eye(3) * (1 - faintness), veil])), np.uint8)
    return rgb


def photograph_scene(rgb: Image, rng: np.random.Generator, strength: float = 0.6) -> Image:
    """A lighter and quicker damage for whole scenes, which leaves their small plates visible."""
    dice = Dice(rng)
    if dice.chance(0.3):
        rgb = _shadows(rgb, dice, strength)
    rgb = _exposure(rgb, dice, strength)
    if dice.chance(0.3):
        rgb = np.asarray(cv2.filter2D(rgb, -1, _blur_kernel(dice, strength * 0.6)), np.uint8)
    return _sensor(rgb, dice, strength) if dice.chance(0.3) else rgb


def _dirt(rgb: Image, dice: Dice) -> Image:
    size = _size(rgb)
    grain = dice.smooth_noise((28, 10), size) + dice.smooth_noise((64, 24), size) * dice.uniform(0, 0.7)
    cover = np.clip(grain - dice.uniform(0.8, 2.2), 0, 0.7) * 255
    dirty = rgb.copy()
    blend(dirty, np.full_like(rgb, dice.randint(20, 200)), cover.astype(np.uint8))
    return dirty


def _shadows(rgb: Image, dice: Dice, strength: float) -> Image:
    """Uneven light, and at times the edge of a shadow."""
    width, height = _size(rgb)
    gain = np.exp(dice.smooth_noise((4, 2), (width, height)) * (dice.uniform(0, 0.3) * strength))
    if depth := dice.sometimes(0.25 * strength, 0.2, 0.7):
        xs, ys = np.linspace(-1, 1, width, dtype=np.float32), np.linspace(-1, 1, height, dtype=np.float32)[:, None]
        past_edge = dice.gauss(0, 0.7) * xs + dice.gauss(0, 1) * ys + dice.gauss(0, 0.5)
        gain *= 1 - depth * np.clip(past_edge * dice.uniform(1, 10) + 0.5, 0, 1)
    return np.asarray(cv2.multiply(rgb, cv2.cvtColor(gain, cv2.COLOR_GRAY2RGB), dtype=cv2.CV_8U), np.uint8)


def _exposure(rgb: Image, dice: Dice, strength: float) -> Image:
    """Saturation, colour cast, brightness, haze and gamma."""
    saturation = dice.sometimes(0.87, 0.35, 1.25)
    cast = 0.32 if dice.chance(0.08 * strength) else 0.07
    log_brightness = dice.gauss(-0.1, 0.3 * strength) - dice.sometimes(0.13 * strength, 0, 1.3)
    gains = np.exp([dice.gauss(log_brightness, cast) for _ in range(3)])
    haze = dice.sometimes(0.35 * strength, 0, 0.65)
    mix = np.full((3, 4), haze * dice.uniform(30, 230))
    mix[:, :3] = (_TO_GREY * (1 - saturation) + np.eye(3) * saturation) * gains[:, None] * (1 - haze)
    curve = (255 * _LEVELS ** math.exp(dice.gauss(0, 0.2)) + 0.5).astype(np.uint8)
    return np.asarray(cv2.LUT(cv2.transform(rgb, mix), curve), np.uint8)


def _lens(rgb: Image, dice: Dice, strength: float) -> Image:
    kernel = _blur_kernel(dice, strength) * (1 + dice.sometimes(0.12 * strength, 0, 1.5))  # above 1 is glare
    if dice.chance(0.4):
        return np.asarray(cv2.filter2D(rgb, -1, kernel), np.uint8)
    # A lens blurs light, which is about the square of the pixel values: bright parts eat into dark ones.
    light = cv2.filter2D(np.square(rgb, dtype=np.float32), -1, kernel)
    return np.asarray(cv2.convertScaleAbs(cv2.sqrt(light)), np.uint8)


def _blur_kernel(dice: Dice, strength: float) -> np.typing.NDArray[np.float32]:
    """Defocus, at times with motion in one direction."""
    across = 0.3 + dice.random() ** 2.5 * 1.3 * strength
    along, angle = across + dice.sometimes(0.2 * strength, 0, 2), dice.uniform(0, math.pi)
    reach = min(4, math.ceil(2 * along))
    xs = np.arange(-reach, reach + 1, dtype=np.float32)
    ys, cos, sin = xs[:, None], math.cos(angle), math.sin(angle)
    kernel = np.exp(-(((xs * cos + ys * sin) / along) ** 2 + ((ys * cos - xs * sin) / across) ** 2) / 2)
    return kernel / kernel.sum()


def _sensor(rgb: Image, dice: Dice, strength: float) -> Image:
    """Noise, sharpening and JPEG."""
    level = dice.random() ** 3 * 9 * strength
    if level > 0.5:  # less would be rounded away
        grain = cv2.cvtColor(dice.noise(*rgb.shape[:2]), cv2.COLOR_GRAY2RGB)
        noise = cv2.scaleAdd(dice.noise(*rgb.shape), 0.5, grain)
        rgb = np.asarray(cv2.addWeighted(rgb, 1, noise, level, 0, dtype=cv2.CV_8U), np.uint8)
    if sharpening := dice.sometimes(0.3, 0, 2):
        rgb = np.asarray(cv2.addWeighted(rgb, 1 + sharpening, cv2.blur(rgb, (3, 3)), -sharpening, 0), np.uint8)
    quality = max(10, round(98 - dice.random() ** 2 * 60 * strength))
    _, jpeg = cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB), np.uint8)


def _size(rgb: Image) -> Size:
    return rgb.shape[1], rgb.shape[0]
