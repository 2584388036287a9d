"""Loading the user's photos and labelled plates for the generator."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from platewise.datasets.sample import Sample
from platewise.datasets.synth.canvas import cut_out, resize
from platewise.datasets.synth.real_characters import RealCharacters, harvest
from platewise.errors import DataError, ImageError
from platewise.imaging.decoding import load_rgb
from platewise.imaging.files import find_images
from platewise.imaging.geometry import Image, box_to_quad

_PHOTO_SIZE = 256, 256
_MOST_PHOTOS, _MOST_REAL_PICTURES = 1000, 5000  # more add little variety, and every worker holds them all


def load_photos(paths: Sequence[Path], complain: Callable[[object], None]) -> list[Image]:
    photos = []
    for path in islice(find_images(paths), _MOST_PHOTOS):
        try:
            photos.append(resize(load_rgb(path), _PHOTO_SIZE))
        except ImageError as error:
            complain(f"left out {error}")
    if paths and not photos:
        raise DataError(f"{paths[0]}: has no picture to use as a background")
    return photos


def harvest_samples(samples: Iterable[Sample], seed: int, complain: Callable[[object], None]) -> RealCharacters:
    rng = np.random.default_rng(seed)
    with_text = [sample for sample in samples if any(label.text for label in sample.plates)]
    plates, sources = [], []
    for number in sorted(rng.permutation(len(with_text))[:_MOST_REAL_PICTURES]):
        sample = with_text[number]
        try:
            rgb = sample.load_rgb()
        except ImageError as error:
            complain(f"left out {error}")
            continue
        for label in sample.plates:
            quad = label.quad or box_to_quad(label.box)
            plates.append(cut_out(rgb, quad, label.rows or (label.text,), exact=label.quad is not None))
            sources.append(sample.source)
    return harvest(plates, sources, rng)
