"""`platewise.read` and `platewise.detect`: a pipeline that is made on first use and kept."""

import re
from collections.abc import Iterable
from functools import lru_cache

from platewise.imaging.decoding import ImageLike
from platewise.reading.pipeline import Pipeline
from platewise.results import Plate


def read(
    image: ImageLike,
    *,
    crop: bool = False,
    bgr: bool = False,
    region: str | Iterable[str] | None = (),
    strict: bool = False,
    pattern: str | re.Pattern[str] | None = None,
) -> list[Plate]:
    """The plates in a picture (a path, bytes, a PIL image or an RGB array), best first. `Pipeline` has the options."""
    regions = (region,) if isinstance(region, str) else tuple(region or ())
    return _pipeline(regions, strict, pattern).read(image, crop=crop, bgr=bgr)


def detect(image: ImageLike, *, bgr: bool = False) -> list[Plate]:
    """Where the plates in a picture are, best first, without their text."""
    return _shipped().detect(image, bgr=bgr)


@lru_cache(maxsize=1)
def _shipped() -> Pipeline:
    return Pipeline()


@lru_cache(maxsize=32)
def _pipeline(regions: tuple[str, ...], strict: bool, pattern: str | re.Pattern[str] | None) -> Pipeline:
    return Pipeline(_shipped().detector, _shipped().reader, region=regions, strict=strict, pattern=pattern)
