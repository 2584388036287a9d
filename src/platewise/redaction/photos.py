"""Redacting one photo."""

from pathlib import Path
from typing import Any

import PIL.Image
import PIL.JpegImagePlugin

from platewise.errors import ImageError
from platewise.imaging.decoding import load_rgb, open_upright
from platewise.reading.pipeline import Pipeline
from platewise.redaction.covering import GREY, find_plates, with_margin

FORMATS = {
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".jpe": "JPEG",
    ".jfif": "JPEG",
    ".png": "PNG",
    ".webp": "WEBP",
    ".avif": "AVIF",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".bmp": "BMP",
}
_QUALITY = 92
_SETTINGS: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": _QUALITY},
    "WEBP": {"quality": _QUALITY},
    "AVIF": {"quality": _QUALITY, "speed": 9},
    "PNG": {"compress_level": 3},
    "TIFF": {"compression": "tiff_lzw"},
}
_FORMATS_WITH_PAGES = ("PNG", "TIFF", "WEBP", "AVIF")  # in others, further pictures are previews or depth maps


def redact_photo(source: Path, target: Path, pipeline: Pipeline) -> int:
    """Write the photo upright, with its plates covered and no metadata but its colour profile. Count the covers."""
    original = open_upright(source)
    if original.format in _FORMATS_WITH_PAGES and getattr(original, "is_animated", False):
        raise ImageError(f"{source}: it has several frames or pages; save each as a picture, or all as a video")
    kind, rgb = FORMATS[target.suffix.lower()], load_rgb(original)
    # A picture made from bare pixels inherits no thumbnail, location or comment, and nothing under clear pixels.
    picture = PIL.Image.fromarray(rgb)
    found = find_plates(pipeline, rgb)
    if original.has_transparency_data and kind not in ("JPEG", "BMP"):
        picture.putalpha(original.convert("RGBA").getchannel("A"))
    for detection in found:
        picture.paste(GREY, with_margin(detection.box_xyxy, picture.size))

    settings = dict(_SETTINGS.get(kind, {}))
    if kind == "JPEG" and isinstance(original, PIL.JpegImagePlugin.JpegImageFile) and original.mode == "RGB":
        # With the photo's own tables, the blocks that are not covered come out almost as they were.
        settings = {"qtables": original.quantization, "subsampling": PIL.JpegImagePlugin.get_sampling(original)}
    if original.mode in ("RGB", "RGBA", "P") and original.info.get("icc_profile"):
        settings["icc_profile"] = original.info["icc_profile"]
    picture.save(target, kind, **settings)
    return len(found)
