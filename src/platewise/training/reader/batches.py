"""The reader's batches: synthetic plates, then labelled real ones, then real ones for it to label itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from platewise.datasets.synth import PlateGenerator, PlateImage, RealCharacters
from platewise.imaging.geometry import Image, Quad
from platewise.text.alphabet import Alphabet
from platewise.training.pool import Pool
from platewise.training.reader.crops import Cropper
from platewise.training.reader.targets import encode
from platewise.training.recipe import Arrays

EMPTY_SHARE = 0.015  # of the synthetic crops: a false find must read as nothing
LOOKALIKE_SHARE, REASSEMBLED_SHARE = 0.2, 0.35  # of the labelled crops, at most
FEW_PLATES = 300
SYNTHETIC_TILT, QUAD_TILT, BOX_TILT = 1.5, 1.5, 0.7  # a plate in a box already has a tilt of its own
SYNTHETIC_DAMAGE, REAL_DAMAGE = 0.72, 0.55
MILD_TILT = 0.2


class Labelled(NamedTuple):
    image: PlateImage
    target: NDArray[np.int64]


class Example(NamedTuple):
    crops: Image
    targets: NDArray[np.int64]
    corners: Quad = np.zeros((4, 2), np.float32)
    corners_known: bool = False


@dataclass(frozen=True)
class ReaderBatches:
    cropper: Cropper
    alphabet: Alphabet
    generator: PlateGenerator
    lookalikes: PlateGenerator | None
    characters: RealCharacters
    labelled: Pool[list[Labelled]]
    unlabelled: Pool[PlateImage]
    counts: tuple[int, int, int]
    """Synthetic, labelled and unlabelled crops in a batch."""

    def __call__(self, rng: np.random.Generator) -> Arrays:
        synthetic, labelled, unlabelled = self.counts
        examples = [self.synthetic(rng) for _ in range(synthetic)]
        examples += [self._like_labelled(rng) for _ in range(labelled)]
        plates = [self.unlabelled.pick(rng) for _ in range(unlabelled)]
        examples += [self.real(Labelled(plate, encode((), self.alphabet)), rng) for plate in plates]
        batch = stacked(examples)
        if plates:
            batch["plain_crops"] = np.stack([self.cropper.plain(plate, rng) for plate in plates])
            batch["mild_crops"] = np.stack([self.cropper.varied(plate, rng, MILD_TILT, 0)[0] for plate in plates])
        return batch

    def synthetic(self, rng: np.random.Generator) -> Example:
        if rng.random() < EMPTY_SHARE:
            return Example(self.cropper.empty(rng), encode((), self.alphabet))
        return self._drawn(self.generator.draw(rng), rng)

    def _drawn(self, plate: PlateImage, rng: np.random.Generator) -> Example:
        crop, corners = self.cropper.varied(plate, rng, SYNTHETIC_TILT, SYNTHETIC_DAMAGE)
        return Example(crop, encode(plate.rows, self.alphabet), corners, plate.exact)

    def real(self, plate: Labelled, rng: np.random.Generator) -> Example:
        exact = plate.image.exact
        crop, corners = self.cropper.varied(plate.image, rng, QUAD_TILT if exact else BOX_TILT, REAL_DAMAGE)
        return Example(crop, plate.target, corners, exact)

    def _like_labelled(self, rng: np.random.Generator) -> Example:
        """A labelled plate or, lest a few texts be learnt by heart, one that is made after them."""
        if self.lookalikes and rng.random() < LOOKALIKE_SHARE * min(1, FEW_PLATES / len(self.labelled)):
            return self._drawn(self.lookalikes.draw(rng), rng)
        if rng.random() < min(REASSEMBLED_SHARE, len(self.characters) / len(self.labelled)):
            plate = self.characters.reassemble(rng)
            return self.real(Labelled(plate, encode(plate.rows, self.alphabet)), rng)
        versions = self.labelled.pick(rng)
        return self.real(versions[rng.integers(len(versions))], rng)


def stacked(examples: Sequence[Example]) -> Arrays:
    return {name: np.stack(column) for name, column in zip(Example._fields, zip(*examples, strict=True), strict=True)}
