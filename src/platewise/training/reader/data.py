"""From labelled pictures to what any reader trains on."""

from dataclasses import replace

import numpy as np

from platewise.datasets.synth import harvest
from platewise.errors import DataError
from platewise.text.alphabet import Alphabet
from platewise.training.cutting import backgrounds, cut_plates
from platewise.training.options import Tuning
from platewise.training.pool import Pool
from platewise.training.reader.batches import ReaderBatches
from platewise.training.reader.crops import Cropper
from platewise.training.reader.labels import (
    as_labelled,
    is_taught,
    labelled_pool,
    new_characters,
    with_text,
    without_text,
)
from platewise.training.reader.lookalikes import lookalike_patterns
from platewise.training.setup import Setup

MOST_PICTURES_TO_STRAIGHTEN = 2000  # more would slow the start of a short run, and add little to it
LEAST_BATCH_OF_LONG_RUN = 512
MOST_UNLABELLED_SHARE = 0.25  # of the real crops in a batch


class ReaderData:
    """Characters that the labels have and the alphabet lacks are added to `setup.spec`.

    With `straight`, every boxed plate that the shipped reader reads rightly is cut only along the corners that it saw.
    """

    def __init__(self, setup: Setup, tuning: Tuning, *, use_unlabelled: bool, straight: bool = False) -> None:
        samples = setup.train if use_unlabelled else list(filter(is_taught, setup.train))
        worth_it = len(samples) <= MOST_PICTURES_TO_STRAIGHTEN or tuning.batch >= LEAST_BATCH_OF_LONG_RUN
        plates = cut_plates(samples, setup, straighten=straight or worth_it)
        if straight:
            plates = [replace(plate, images=plate.images[-1:]) for plate in plates]
        held_out = cut_plates(setup.held_out, setup)
        self.new_characters = new_characters(plates + held_out, Alphabet(setup.spec.alphabet))
        if self.new_characters:
            setup.spec = replace(setup.spec, alphabet=(*setup.spec.alphabet, *self.new_characters))
            setup.tell("new characters", " ".join(self.new_characters))
        self.alphabet = alphabet = Alphabet(setup.spec.alphabet)

        texted, (unlabelled, foreign) = with_text(plates, alphabet, setup), without_text(plates)
        unlabelled = unlabelled if use_unlabelled else []
        if not texted and not unlabelled:
            raise DataError("no plate to learn from: the reader needs plates with their texts")
        self.held_out = [as_labelled(plate, alphabet)[0] for plate in with_text(held_out, alphabet, setup)]
        kinds = {"with text": len(texted), "to self-label": len(unlabelled), "in a foreign script": len(foreign)}
        kinds["held out"] = len(self.held_out)
        setup.tell("real plates", ", ".join(f"{count:,} {kind}" for kind, count in kinds.items() if count))

        counts = _counts(tuning, len(texted) + len(foreign), len(unlabelled))
        self.batches_per_epoch = (len(texted) + len(foreign) + len(unlabelled)) / sum(counts[1:])

        self.rng, photos = np.random.default_rng(setup.seed), backgrounds(setup.train, setup)
        straightest = [plate.images[-1] for plate in texted]
        characters = harvest(straightest, [plate.source for plate in texted], self.rng)
        patterns = lookalike_patterns(straightest, self.rng) if tuning.synthetic else []
        self.draw_batch = ReaderBatches(
            Cropper(setup.spec.input_size, setup.spec.margin, photos),
            alphabet,
            setup.generator(photos, characters),
            setup.generator(photos, characters, patterns) if patterns else None,
            characters,
            labelled_pool(texted + foreign, alphabet),
            Pool([plate.images[0] for plate in unlabelled], [plate.source for plate in unlabelled]),
            counts,
        )


def _counts(tuning: Tuning, labelled: int, unlabelled: int) -> tuple[int, int, int]:
    real = max(1, round(tuning.batch * (1 - tuning.synthetic)))
    share = min(MOST_UNLABELLED_SHARE, unlabelled / (labelled + unlabelled)) if labelled else 1
    guessed = round(real * share)
    return tuning.batch - real, real - guessed, guessed
