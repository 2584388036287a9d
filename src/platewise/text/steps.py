"""From the class probabilities at each step of greedy decoders to their likeliest texts."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from platewise.text.alphabet import BLANK, Alphabet
from platewise.text.hypothesis import Hypothesis

END = BLANK
"""The class that ends a text. It also stands before the first character, and pads."""
MOST_TEXTS = 8
LEAST_SHARE = 1e-3
"""Of the probability of the class that a step chose, for another to be considered."""


def decode(probabilities: NDArray[np.float32], upper: NDArray[np.float32], alphabet: Alphabet) -> list[Hypothesis]:
    """Decode (directions, steps, classes), best first. A text gets the highest score that any direction gives it.

    The second direction runs from right to left. `upper` (directions, steps) is the probability of a character's being
    in the upper of two rows.
    """
    scored = []
    for backwards, (steps, in_upper) in enumerate(zip(probabilities, upper, strict=True)):
        for score, classes in _spellings(steps):
            upper_count = int((in_upper[: len(classes)] > 0.5).sum())
            scored.append((score, classes[::-1] if backwards else classes, upper_count))
    by_text: dict[str, Hypothesis] = {}
    for score, classes, split in sorted(scored, reverse=True):
        rows = tuple(alphabet.decode(row) for row in (classes[:split], classes[split:]) if row)
        by_text.setdefault("".join(rows), Hypothesis(rows, score))
    best = list(by_text.values())[:MOST_TEXTS]
    total = max(1.0, sum(score for _, score in best))  # directions that are sure of different texts leave both in doubt
    return [Hypothesis(rows, score / total) for rows, score in best]


def _spellings(steps: NDArray[np.float32]) -> Iterator[tuple[float, list[int]]]:
    """The greedy text, if it ends, and those that differ in one character, on the guess that the others would stay."""
    classes = steps.argmax(1).tolist()
    if END not in classes:
        return
    classes = classes[: classes.index(END)]
    chosen = steps[: len(classes) + 1].max(1)
    score = float(chosen.prod())
    yield score, classes

    shares = steps[: len(classes)] / chosen[:-1, None]
    shares[range(len(classes)), classes] = shares[:, END] = 0
    places, others = np.nonzero(shares >= LEAST_SHARE)
    for index in np.argsort(-shares[places, others])[:MOST_TEXTS]:
        place, other = int(places[index]), int(others[index])
        yield score * float(shares[place, other]), [*classes[:place], other, *classes[place + 1 :]]
