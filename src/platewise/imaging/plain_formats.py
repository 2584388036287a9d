"""Faster ways than Pillow's through files that have nothing to turn or blend. Each gives None for other files."""

from contextlib import suppress

import cv2
import numpy as np
import PIL.Image
import simplejpeg
from PIL.ImageFile import ImageFile

from platewise.imaging.geometry import Image, Size

SMALL_FILE_BYTES = 100_000
_EXIF_OR_XMP = b"\xff\xe1"
_VP8_KEY_FRAME, _VP8_SIDE_BITS = b"\x9d\x01\x2a", 0x3FFF


def jpeg_size(data: bytes) -> Size | None:
    """Of a small file: Pillow takes longer over a crop's header than the crop takes to decode."""
    if len(data) <= SMALL_FILE_BYTES and _EXIF_OR_XMP not in data:
        with suppress(ValueError):
            height, width, colours, _ = simplejpeg.decode_jpeg_header(data)
            return (width, height) if colours in ("YCbCr", "Gray") else None
    return None


def webp_size(data: bytes) -> Size | None:
    """Of a lossy picture with no other chunk, as most are. To read a header, Pillow sets up two whole canvases."""
    if data[:4] != b"RIFF" or data[8:16] != b"WEBPVP8 " or data[23:26] != _VP8_KEY_FRAME:
        return None
    width, height = (int.from_bytes(data[at : at + 2], "little") & _VP8_SIDE_BITS for at in (26, 28))
    return width, height


def webp_pixels(data: bytes, header: PIL.Image.Image) -> Image | None:
    return decode_webp(data) if header.mode == "RGB" and _is_still_and_untagged(header) else None


def decode_webp(data: bytes) -> Image:
    if (rgb := cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB)) is None:
        raise ValueError("the WebP is truncated or damaged")
    return np.asarray(rgb, np.uint8)


def png_pixels(data: bytes, header: ImageFile) -> Image | None:
    """Of a large file, which is worth loading FFmpeg for."""
    if header.format != "PNG" or len(data) <= SMALL_FILE_BYTES or "transparency" in header.info or not header.tile:
        return None
    [(*_, pixels_start, layout)] = header.tile
    if layout not in ("RGB", "RGBA") or not _ends_with_pixels(data, pixels_start) or not _is_still_and_untagged(header):
        return None

    import av

    with suppress(av.FFmpegError, ValueError):  # Pillow says better what is wrong
        [frame] = av.CodecContext.create("png", "r").decode(av.Packet(data))
        pixels = np.ascontiguousarray(frame.to_ndarray(), np.uint8)
        if layout == "RGB":
            return pixels
        if pixels[..., 3].min() == 255:  # as in most screenshots
            return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB), np.uint8)
    return None


def _is_still_and_untagged(header: PIL.Image.Image) -> bool:
    # A PNG's own `getexif` would decode it, in search of tags after the pixels.
    return not getattr(header, "is_animated", False) and not PIL.Image.Image.getexif(header)


def _ends_with_pixels(png: bytes, start: int) -> bool:
    """Whether no chunk follows them, which could hold tags, or text that only Pillow limits the size of."""
    while (kind := png[start - 4 : start]) == b"IDAT":
        start += int.from_bytes(png[start - 8 : start - 4]) + 12  # past its checksum, and the next length and kind
    return kind == b"IEND"
