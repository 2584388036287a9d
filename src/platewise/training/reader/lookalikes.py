"""Formats for synthetic plates that resemble a few real ones.

Sixty texts show a country's format and its common letters, but a reader would sooner learn them by heart.
"""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from platewise.datasets.synth import PlateImage
from platewise.text.alphabet import LATIN
from platewise.text.patterns import ROW_BREAK

PATTERNS = 300
KEPT_SHARE = 0.5  # of a text's characters; the others become any letter, or any digit
LONGEST_TEXT = 12
LEAST_ASPECTS = {"wide": 3.8, "mid": 2.3, "us": 1.8}  # a squarer plate has several rows


def lookalike_patterns(plates: Sequence[PlateImage], rng: np.random.Generator) -> list[str]:
    """Patterns after those Latin plates whose layout is plain; none if there is no such plate."""
    models = [(plate, shape) for plate in plates if (shape := _shape(plate))]
    chosen = [models[index] for index in rng.integers(len(models), size=PATTERNS)] if models else []
    return [f"{ROW_BREAK.join(_blurred(row, rng) for row in plate.rows)} @{shape}" for plate, shape in chosen]


def _shape(plate: PlateImage) -> str | None:
    if len(plate.text) > LONGEST_TEXT or len(plate.rows) > 2 or not set(plate.text) <= set(LATIN):
        return None
    if len(plate.rows) == 2:
        return "square"
    return next((shape for shape, least in LEAST_ASPECTS.items() if plate.aspect >= least), None)


def _blurred(row: str, rng: np.random.Generator) -> str:
    """Labels have no separators, so most patterns get a gap wherever letters meet digits."""
    runs = [
        "".join(f"[{char}]" if rng.random() < KEPT_SHARE else "D" if is_digit else "L" for char in run)
        for is_digit, run in groupby(row, str.isdigit)
    ]
    return str(rng.choice([" ", " ", ""])).join(runs)
