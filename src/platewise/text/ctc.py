"""From a reader's per-column class probabilities to its likeliest texts."""

from operator import itemgetter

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
    readings: list[tuple[tuple[Classes, ...], float]] = [((), 1.0)]
    for beam in map(_search, probabilities):
        readings = [((*rows, classes), so_far * p) for rows, so_far in readings for classes, p in beam]
    for rows, probability in sorted(readings, key=itemgetter(1), reverse=True)[:BEAM]:
        texts = tuple(alphabet.decode(classes) for classes in rows if classes)
        # Texts that differ only in where the row breaks are one text.
        first_texts, so_far = by_text.get(text := "".join(texts), (texts, 0.0))
        by_text[text] = Hypothesis(first_texts, so_far + probability)
    return sorted(by_text.values(), key=lambda hypothesis: -hypothesis.probability)


def _choices(row: NDArray[np.float32]) -> list[list[tuple[int, float]]]:
    """Each column's likely classes. A run of columns that allow only the same one is as good as a single column."""
    flat = row.ravel()
    places = np.flatnonzero(flat >= LEAST_CLASS_PROBABILITY)
    if len(places) > MOST_CHOICES:
        least = np.sort(flat[places])[-MOST_CHOICES]
        places = np.flatnonzero(row >= np.minimum(least, row.max(1, keepdims=True)))
    columns: list[list[tuple[int, float]]] = [[] for _ in range(len(row))]
    class_count = row.shape[1]
    for place, probability in zip(places.tolist(), flat[places].tolist(), strict=True):
        columns[place // class_count].append((place % class_count, probability))

    joined = columns[:1]
    for choices in columns[1:]:
        before = joined[-1]
        if len(choices) == len(before) == 1 and choices[0][0] == before[0][0]:
            before[0] = choices[0][0], choices[0][1] * before[0][1]
        else:
            joined.append(choices)
    return [choices for choices in joined if choices]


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
    return [(prefix, closed + open_) for prefix, (closed, open_) in beam.items()]


def _pruned(beam: dict[Classes, list[float]]) -> dict[Classes, list[float]]:
    totals = {prefix: closed + open_ for prefix, (closed, open_) in beam.items()}
    best = sorted(totals, key=totals.__getitem__, reverse=True)[:BEAM]
    least = totals[best[0]] * LEAST_TEXT_PROBABILITY
    return {prefix: beam[prefix] for prefix in best if totals[prefix] >= least}
