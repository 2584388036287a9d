"""From files, bytes, PIL images and arrays to upright RGB."""

import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import PIL.ExifTags
import PIL.Image
import PIL.ImageOps
from numpy.typing import NDArray
from PIL.ImageFile import ImageFile
from PIL.JpegImagePlugin import JpegImageFile

from platewise.errors import ImageError
from platewise.imaging.geometry import Image
from platewise.imaging.picture import Jpeg, Picture
from platewise.imaging.plain_formats import decode_webp, jpeg_size, png_pixels, webp_pixels, webp_size

Encoded = str | os.PathLike[str] | bytes | bytearray | memoryview
ImageLike = Encoded | PIL.Image.Image | NDArray[Any]

MAX_PIXELS = 120_000_000
MAX_BYTES = 500_000_000
# Named, because Pillow would hand some other formats to outside programs.
_FORMATS = ("PNG", "BMP", "GIF", "WEBP", "TIFF", "AVIF")
_JPEG_START = b"\xff\xd8\xff"
_TOO_LARGE = f"larger than the limit of {MAX_PIXELS // 10**6} megapixels"


def load_rgb(image: ImageLike, *, bgr: bool = False) -> Image:
    """All of the picture's pixels, upright. `bgr` gives the channel order of an array."""
    return load_picture(image, bgr=bgr).rgb


def load_picture(image: ImageLike | Picture, *, bgr: bool = False, name: str | None = None) -> Picture:
    """Like `load_rgb`, but a large JPEG is decoded no finer than its user asks. `name` is for error messages."""
    if isinstance(image, Picture):
        return image
    name = name or _name_of(image)
    with _blaming(name):
        if isinstance(image, np.ndarray):
            return Picture(_from_array(image, bgr))
        if isinstance(image, PIL.Image.Image):
            return Picture(_from_pil(image))
        data = _read(image)
        if data.startswith(_JPEG_START) and (size := jpeg_size(data)):
            _check_size(*size)
            return Jpeg(data, size, None, name)
        if size := webp_size(data):
            _check_size(*size)
            return Picture(decode_webp(data))
        header = _open(data)
        if header.format == "JPEG" and header.mode in ("RGB", "L"):
            return Jpeg(data, header.size, header.getexif().get(PIL.ExifTags.Base.Orientation), name)
        rgb = (webp_pixels if header.format == "WEBP" else png_pixels)(data, header)
        return Picture(_from_pil(header) if rgb is None else rgb)


def open_upright(image: Encoded) -> PIL.Image.Image:
    """The decoded picture in its own mode and with its metadata, turned upright."""
    with _blaming(_name_of(image)):
        opened = _open(_read(image))
        PIL.ImageOps.exif_transpose(opened, in_place=True)
        return opened


def looks_like_image(path: str) -> bool:
    """Whether a file starts like a JPEG, PNG, WebP, HEIC or AVIF. Camera raw files start like a TIFF, so not those."""
    try:
        if not Path(path).is_file():
            return False
        with Path(path).open("rb") as file:
            head = file.read(12)
    except OSError:
        return False
    return head.startswith((_JPEG_START, b"\x89PNG")) or head[8:] in (b"WEBP", b"heic", b"heix", b"mif1", b"avif")


def _name_of(image: ImageLike) -> str:
    return os.fspath(image) if isinstance(image, str | os.PathLike) else getattr(image, "filename", "") or "image"


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except PIL.UnidentifiedImageError:
        raise ImageError(f"{name}: not a JPEG, PNG, WebP, TIFF, BMP, GIF, HEIC or AVIF picture") from None
    except PIL.Image.DecompressionBombError:
        raise ImageError(f"{name}: {_TOO_LARGE}") from None
    except ImageError:
        raise
    except Exception as error:  # on damaged files, decoders raise almost anything
        raise ImageError(f"{name}: {getattr(error, 'strerror', None) or str(error).strip()}") from error


def _read(image: Encoded) -> bytes:
    if isinstance(image, bytes | bytearray | memoryview):
        size, read = len(image), lambda: bytes(image)
    elif isinstance(image, str | os.PathLike):
        path = Path(image)
        if stat.S_ISDIR((status := path.stat()).st_mode):
            os.scandir(image).close()  # says why, if it cannot be listed
        size, read = status.st_size, path.read_bytes
    else:
        raise TypeError(f"a picture is a path, bytes, a PIL image or a NumPy array, not {type(image).__name__}")
    if size > MAX_BYTES:
        raise ValueError(f"larger than the limit of {MAX_BYTES // 10**6} MB")
    if not (data := read()):
        raise ValueError("the file is empty")
    return data


def _open(data: bytes) -> ImageFile:
    """Parse the header alone."""
    header: ImageFile
    if data.startswith(_JPEG_START):  # `open` would first import the plug-ins of four other formats
        header = JpegImageFile(io.BytesIO(data))
    else:
        formats = (*_FORMATS, _heif_format()) if data[4:8] == b"ftyp" else _FORMATS
        header = PIL.Image.open(io.BytesIO(data), formats=formats)
    _check_size(*header.size)
    return header


@cache
def _heif_format() -> str:
    import pi_heif

    pi_heif.register_heif_opener()
    return "HEIF"


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ValueError(f"{width} x {height} pixels is {_TOO_LARGE}")
    if width * height == 0:
        raise ValueError("the picture has no pixels")


def _from_pil(image: PIL.Image.Image) -> Image:
    _check_size(*image.size)
    image.load()  # a TIFF turns itself upright as it loads
    if image.getexif().get(PIL.ExifTags.Base.Orientation, 1) != 1:
        image = PIL.ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):  # Pillow would clip these to 8 bits
        return _from_array(np.asarray(image), bgr=False)
    if image.has_transparency_data:  # as a viewer shows it: what lies under clear pixels is arbitrary
        image = PIL.Image.alpha_composite(PIL.Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _from_array(array: NDArray[Any], bgr: bool) -> Image:
    channels = array.shape[2] if array.ndim == 3 else 1
    if array.ndim not in (2, 3) or channels not in (1, 3, 4) or array.dtype.kind not in "uif":
        raise ValueError(f"expected height x width numbers with 1, 3 or 4 channels, not {array.dtype} {array.shape}")
    _check_size(array.shape[1], array.shape[0])
    pixels = np.ascontiguousarray(array if array.dtype == np.uint8 else _to_8_bits(array))
    if channels == 3 and not bgr:
        return pixels
    conversions = {1: cv2.COLOR_GRAY2RGB, 3: cv2.COLOR_BGR2RGB, 4: cv2.COLOR_BGRA2RGB if bgr else cv2.COLOR_RGBA2RGB}
    return np.asarray(cv2.cvtColor(pixels, conversions[channels]), np.uint8)


def _to_8_bits(array: NDArray[Any]) -> NDArray[np.uint8]:
    """Scale by the bits in use, since cameras keep 10 or 12 bits in 16. Floats may run from 0 to 1."""
    values = np.nan_to_num(array.astype(np.float32), copy=False, posinf=0)
    top = float(values.max())
    white = 1 if array.dtype.kind == "f" and top < 2 else 2 ** max(8, int(top).bit_length()) - 1
    return (values * (255 / white) + 0.5).clip(0, 255).astype(np.uint8)
