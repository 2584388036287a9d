"""Taking shadows and glare out of a plate."""

import cv2
import numpy as np

from platewise.imaging.geometry import Image

_NOISE_FLOOR = 3  # grey levels: keeps flat areas from turning into noise
_CONTRAST = 50


def even_out(rgb: Image) -> Image:
    """Give each part of a plate's crop, about one character wide, the same brightness and contrast."""
    window = (rgb.shape[1] // 4 | 1,) * 2
    detail = rgb - cv2.blur(rgb.astype(np.float32), window)
    contrast = np.sqrt(np.maximum(cv2.blur(np.square(detail).mean(2), window), 0))[..., None]
    return (128 + detail / (contrast + _NOISE_FLOOR) * _CONTRAST).clip(0, 255).astype(np.uint8)
