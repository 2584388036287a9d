"""Mask images: a picture for each photo, in which its plates are light and all else is black."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import cv2
import numpy as np
import PIL.Image
from numpy.typing import NDArray

from platewise.datasets.faults import LabelError, quoted
from platewise.datasets.formats.files import Files, twin_key
from platewise.datasets.formats.values import plate_label
from platewise.datasets.sample import MAX_PLATES, PlateLabel, Sample, picture_size
from platewise.errors import ImageError
from platewise.imaging.decoding import open_upright
from platewise.imaging.geometry import Size
from platewise.imaging.masks import Region, find_regions

_FOLDER_WORDS = "masks?|labels?|annotations?|segmentations?(?:class|object)?|gt"
_MASK_FOLDER = re.compile(rf"(?:^|(?<=/)|[_ -])(?:{_FOLDER_WORDS})(?=/)", re.IGNORECASE)
_PHOTO_FOLDER_ENDING = re.compile(r"[_ -](?:images?|imgs?)(?=/)", re.IGNORECASE)  # train_images beside train_masks
_MASK_ENDING = re.compile(r"[_ .-]mask(?=\.\w+$)", re.IGNORECASE)
_OUTLINE_TOLERANCE = 0.4  # pixels of the mask
_PATCH = np.ones((3, 3), np.uint8)


def recognises(files: Files) -> bool:
    pairs = _photos_by_mask(files)
    return not files.chosen and 2 * sum(map(bool, pairs.values())) > len(pairs)


def read(files: Files) -> Iterator[Sample]:
    for name, photo in _photos_by_mask(files).items():
        with files.attempt(name):
            if photo is None:
                raise LabelError("no picture has this mask's name")
            plates = _plates(_open(files, name), picture_size(files.store, photo), files.classes)
            yield Sample(files.store, photo, plates, label_file=name)


def _photos_by_mask(files: Files) -> dict[str, str | None]:
    # By their endings if any has one: photos beside such masks may lie in a folder of any name.
    masks = list(filter(_MASK_ENDING.search, files.pictures)) or list(filter(_MASK_FOLDER.search, files.pictures))
    photos = {_key(name): name for name in sorted(set(files.pictures).difference(masks))} if masks else {}
    return {name: photos.get(_key(name)) for name in masks}


def _key(name: str) -> str:
    plain = _PHOTO_FOLDER_ENDING.sub("", _MASK_FOLDER.sub("", _MASK_ENDING.sub("", name)))
    return twin_key("/".join(filter(None, plain.split("/"))))


def _open(files: Files, name: str) -> PIL.Image.Image:
    try:
        return open_upright(files.store.read(name))
    except ImageError as error:
        raise LabelError(str(error).partition(": ")[2]) from None


def _plates(image: PIL.Image.Image, size: Size, classes: Sequence[str]) -> tuple[PlateLabel, ...]:
    if image.size == size[::-1] != size:
        raise LabelError(f"the mask is {image.width} x {image.height} pixels, and its picture {size[0]} x {size[1]}")
    mask = _plate_pixels(_levels(image), image.format == "JPEG", classes)
    if mask[[0, 0, -1, -1], [0, -1, 0, -1]].all() and not mask.all():
        raise LabelError("the background of a mask must be black, and its plates light")
    regions = find_regions(mask.astype(np.float32), size, most=MAX_PLATES + 1)
    tolerance = _OUTLINE_TOLERANCE * min(size[0] / image.width, size[1] / image.height)
    return tuple(_plate(region, tolerance) for region in regions)


def _levels(image: PIL.Image.Image) -> NDArray[Any]:
    """One number for each pixel: its place in the palette, its opacity if that varies, or else its brightness."""
    if image.mode.startswith(("I", "F")):
        return np.asarray(image, np.float32)
    if "A" in image.getbands() and np.ptp(opacity := np.asarray(image.getchannel("A"))):
        return opacity
    return np.asarray(image if image.mode == "P" else image.convert("L"))


def _plate_pixels(levels: NDArray[Any], is_lossy: bool, classes: Sequence[str]) -> NDArray[np.bool_]:
    if classes:
        if not all(name.isdecimal() for name in classes):
            raise LabelError(f"the classes of a mask are its pixels' values, not {quoted(','.join(classes))}")
        return np.isin(levels, [int(name) for name in classes])
    # A value that fills a patch stands for something; the others are soft edges.
    solid = (levels > 0) & (cv2.erode(levels, _PATCH) == cv2.dilate(levels, _PATCH))
    values = np.unique(levels[solid])
    if is_lossy or len(values) < 2:
        return np.asarray(levels > levels.max() / 2)
    # Plates that each have a number lie apart, but a plate touches its vehicle.
    parts = cv2.connectedComponents((levels > 0).astype(np.uint8))[1][solid]
    if len(np.unique(parts * len(values) + np.searchsorted(values, levels[solid]))) > len(np.unique(parts)):
        shown = ", ".join(f"{value:g}" for value in values[:10])
        raise LabelError(f"this mask has the values {shown}; name that of the plates with --classes")
    return np.asarray(levels > 0)


def _plate(region: Region, tolerance: float) -> PlateLabel:
    outline = cv2.approxPolyDP(region.outline, tolerance, closed=True)[:, 0]
    points = [(x, y) for x, y in (outline if len(outline) > 2 else region.outline).tolist()]
    return plate_label(region.box_xyxy.tolist(), outline=points)
