"""Sorting real plates by what can be learnt from them."""

from collections.abc import Sequence

from platewise.datasets.sample import Sample
from platewise.text.alphabet import FOREIGN, Alphabet
from platewise.training.cutting import RealPlate
from platewise.training.pool import Pool
from platewise.training.reader.batches import Labelled
from platewise.training.reader.targets import LONGEST_TEXT, encode
from platewise.training.setup import Setup

KNOWN_SCRIPTS = {"", "latin", "han", "bangla"}
FOREIGN_WEIGHT = 0.2  # they all teach the same thing


def new_characters(plates: Sequence[RealPlate], alphabet: Alphabet) -> list[str]:
    return sorted({token for plate in plates for token in alphabet.split(plate.label.text)} - {*alphabet.tokens})


def is_taught(sample: Sample) -> bool:
    """Whether it may give a plate with a text or in a foreign script, and not only plates to self-label."""
    return any(plate.text for plate in sample.plates) or sample.script not in {*KNOWN_SCRIPTS, "unknown"}


def with_text(plates: Sequence[RealPlate], alphabet: Alphabet, setup: Setup) -> list[RealPlate]:
    usable = []
    for plate in plates:
        if len(alphabet.split(plate.label.text)) > LONGEST_TEXT:
            setup.say(f"left out {plate.label.text}: the reader holds at most {LONGEST_TEXT} characters")
        elif plate.label.text and not plate.label.illegible:
            usable.append(plate)
    return usable


def without_text(plates: Sequence[RealPlate]) -> tuple[list[RealPlate], list[RealPlate]]:
    """The plates to self-label, and those in a script that neither the reader nor any label spells."""
    taught = KNOWN_SCRIPTS | {plate.script for plate in plates if plate.label.text}
    blank = [plate for plate in plates if not (plate.label.text or plate.label.illegible or plate.script == "unknown")]
    return [plate for plate in blank if plate.script in taught], [
        plate for plate in blank if plate.script not in taught
    ]


def as_labelled(plate: RealPlate, alphabet: Alphabet) -> list[Labelled]:
    """One for each of its images. A plate without a text is learnt as foreign."""
    target = encode(plate.images[0].rows or (FOREIGN,), alphabet, split_known=bool(plate.label.rows))
    return [Labelled(image, target) for image in plate.images]


def labelled_pool(plates: Sequence[RealPlate], alphabet: Alphabet) -> Pool[list[Labelled]]:
    weights = [1.0 if plate.label.text else FOREIGN_WEIGHT for plate in plates]
    return Pool([as_labelled(plate, alphabet) for plate in plates], [plate.source for plate in plates], weights)
