"""Telling crops, which are one plate cut out, from whole photos."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from platewise.datasets.formats.files import Files
from platewise.datasets.sample import PlateLabel, Sample
from platewise.errors import ImageError
from platewise.imaging.geometry import Size

# Without a box, a picture is taken for a whole photo if it is at least this large, and no longer than a 16:9 frame.
_SMALLEST_PHOTO = (400, 300)
_LONGEST_PHOTO = 1.8
_VOTERS_PER_SOURCE = 50


def crop_flags(samples: Sequence[Sample]) -> list[bool]:
    """Whether each sample is a crop. Where the labels do not say, a close-up among whole photos counts as a photo."""
    undecided = defaultdict(list)
    for sample in samples:
        if sample.crop is None:
            undecided[sample.store, sample.source].append(sample)
    by_source = {source: _mostly_crops(own) for source, own in undecided.items()}
    return [len(s.plates) <= 1 and by_source[s.store, s.source] if s.crop is None else s.crop for s in samples]


def settle_crops(files: Files, samples: list[Sample], crops: bool | None) -> list[Sample]:
    """Make a text without a box into a plate that fills the picture, unless its folder holds whole photos."""
    sizes: dict[str, Size] = {}
    photo_votes: dict[str, int] = defaultdict(int)
    for sample in samples:
        if sample.unplaced_texts:
            with files.attempt(sample.label_file or sample.image, sample.label_line):
                sizes[sample.image] = sample.size()
                photo_votes[posixpath.dirname(sample.image)] += 1 if _photo_sized(sizes[sample.image]) else -1

    settled = []
    for sample in samples:
        crop = sample.crop if crops is None else crops
        if not sample.unplaced_texts:
            settled.append(sample if crop == sample.crop else replace(sample, crop=crop))
        elif sample.image not in sizes:
            continue
        elif crop is False or (crop is None and photo_votes[posixpath.dirname(sample.image)] > 0):
            settled.append(replace(sample, crop=False))
        elif len(sample.unplaced_texts) > 1:
            problem = f"the crop {sample.image} has the texts {' and '.join(sample.unplaced_texts)}"
            files.report(sample.label_file, sample.label_line, problem)
        else:
            plate = PlateLabel((0, 0, *sizes[sample.image]), text=sample.unplaced_texts[0])
            settled.append(replace(sample, plates=(plate,), labelled=True, crop=True, unplaced_texts=()))
    return settled


def _photo_sized(size: Size) -> bool:
    return max(size) >= _SMALLEST_PHOTO[0] and min(size) >= _SMALLEST_PHOTO[1] and size[0] <= _LONGEST_PHOTO * size[1]


def _mostly_crops(samples: Sequence[Sample]) -> bool:
    votes = []
    for sample in samples[:: max(len(samples) // _VOTERS_PER_SOURCE, 1)]:
        with suppress(ImageError):  # whoever reads the picture reports it
            votes.append(sample.is_crop())
    return 2 * sum(votes) > len(votes)
