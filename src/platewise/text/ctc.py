"""From a reader's per-column class probabilities to its likeliest texts."""

import heapq
import math
from collections.abc import Iterator
from itertools import groupby, product

import numpy as np
from numpy.typing import NDArray

from platewise.text.alphabet import BLANK, Alphabet
from platewise.text.hypothesis import Hypothesis

BEAM = 8
LEAST_CLASS_PROBABILITY = 5e-4
MOST_CHOICES = 72
"""In a whole row. On junk, every class is a little likely, and the search would outlast the network."""
LEAST_TEXT_PROBABILITY = 1e-4
"""As a share of the best text's."""

Classes = tuple[int, ...]


def decode(probabilities: NDArray[np.float32], alphabet: Alphabet) -> list[Hypothesis]:
    """Decode (rows, columns, classes), best first. A text's probability is summed over its alignments."""
    by_text: dict[str, Hypothesis] = {}
    readings = [(math.prod(p for _, p in rows), rows) for rows in product(*map(_search, probabilities))]
    for probability, rows in heapq.nlargest(BEAM, readings, key=lambda reading: reading[0]):
        texts = tuple(alphabet.decode(classes) for classes, _ in rows if classes)
        # Texts that differ only in where the row breaks are one text.
        first = by_text.setdefault("".join(texts), Hypothesis(texts, 0.0))
        by_text[first.text] = first._replace(probability=first.probability + probability)
    return sorted(by_text.values(), key=lambda hypothesis: -hypothesis.probability)


def _choices(row: NDArray[np.float32]) -> Iterator[list[tuple[int, float]]]:
    """Each column's likely classes. A run of columns that allow only the same one is as good as a single column."""
    likely = row[row >= LEAST_CLASS_PROBABILITY]
    least = np.sort(likely)[-MOST_CHOICES] if len(likely) > MOST_CHOICES else LEAST_CLASS_PROBABILITY
    at, classes = np.nonzero(row >= np.minimum(least, row.max(1, keepdims=True)))
    columns: dict[int, list[tuple[int, float]]] = {}
    for column, label, probability in zip(at.tolist(), classes.tolist(), row[at, classes].tolist(), strict=True):
        columns.setdefault(column, []).append((label, probability))
    for only, run in groupby(columns.values(), lambda choices: choices[0][0] if len(choices) == 1 else None):
        alike = list(run)
        yield from alike if only is None else [[(only, math.prod(choices[0][1] for choices in alike))]]


def _search(row: NDArray[np.float32]) -> list[tuple[Classes, float]]:
    """Prefix beam search. Most columns have one likely class, so plain Python beats array operations here."""
    beam: dict[Classes, list[float]] = {(): [1.0, 0.0]}  # a prefix's probability if it ends in a blank, and if not
    for choices in _choices(row):
        grown: dict[Classes, list[float]] = {}
        for prefix, (closed, open_) in beam.items():
            for label, probability in choices:
                if label == BLANK:
                    grown.setdefault(prefix, [0.0, 0.0])[0] += (closed + open_) * probability
                elif prefix and label == prefix[-1]:
                    grown.setdefault(prefix, [0.0, 0.0])[1] += open_ * probability
                    grown.setdefault((*prefix, label), [0.0, 0.0])[1] += closed * probability
                else:
                    grown.setdefault((*prefix, label), [0.0, 0.0])[1] += (closed + open_) * probability
        beam = grown if len(grown) == 1 or (len(choices) == 1 and choices[0][0] == BLANK) else _pruned(grown)
    return [(prefix, sum(ends)) for prefix, ends in beam.items()]


def _pruned(beam: dict[Classes, list[float]]) -> dict[Classes, list[float]]:
    best = sorted(beam.items(), key=lambda item: -sum(item[1]))[:BEAM]
    least = sum(best[0][1]) * LEAST_TEXT_PROBABILITY
    return {prefix: ends for prefix, ends in best if sum(ends) >= least}
