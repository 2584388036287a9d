"""What a data set holds, in numbers."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from platewise.datasets.checking import shared_between_splits
from platewise.datasets.crops import crop_flags
from platewise.datasets.loading import Dataset
from platewise.datasets.sample import Sample
from platewise.text.alphabet import Alphabet

COUNTS = ("pictures", "crops", "no plate", "unlabelled", "plates", "corners", "texts", "distinct", "illegible")


def census(dataset: Dataset, alphabet: Alphabet) -> dict[str, Any]:
    """The counts, in all and by part, and the signs of the texts as the reader with this `alphabet` cuts them."""
    samples = dataset.samples
    members = list(zip(samples, crop_flags(samples), strict=True))
    parts: dict[str, dict[str, Any]] = {}
    for field in ("source", "subset", "split"):
        by_name = defaultdict(list)
        for member in members:
            by_name[getattr(member[0], field) or ""].append(member)
        if len(by_name) > 1 or (field != "source" and any(by_name)):
            parts[field] = {name or "(none)": _counts(own) for name, own in sorted(by_name.items())}
    signs = Counter(sign for sample in samples for text in sample.texts for sign in alphabet.split(text))
    lengths = Counter(len(alphabet.split(text)) for sample in samples for text in sample.texts)
    # Beside one label file, other pictures may well belong to another.
    mentioned = {sample.image for sample in samples}
    pictures = [] if dataset.files.chosen else dataset.files.pictures
    return {
        "path": dataset.path,
        "format": dataset.format,
        "all": _counts(members),
        "by": parts,
        "alphabet": dict(sorted(signs.items())),
        "new_signs": sorted(signs.keys() - set(alphabet.tokens)),
        "text_lengths": dict(sorted(lengths.items())),
        "unused_pictures": [name for name in pictures if name not in mentioned],
        "shared_between_splits": shared_between_splits(samples),
    }


def _counts(members: Sequence[tuple[Sample, bool]]) -> dict[str, int]:
    samples = [sample for sample, _ in members]
    plates = [plate for sample in samples for plate in sample.plates]
    texts = [text for sample in samples for text in sample.texts]
    values = (
        len(samples),
        sum(crop for _, crop in members),
        sum(sample.labelled and not sample.plates for sample in samples),
        sum(not sample.labelled and not sample.unplaced_texts for sample in samples),
        len(plates),
        sum(plate.quad is not None for plate in plates),
        len(texts),
        len(set(texts)),
        sum(plate.illegible for plate in plates),
    )
    return dict(zip(COUNTS, values, strict=True))
