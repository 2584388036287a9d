"""The mistakes among matched pictures, by kind."""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any, Literal, NamedTuple

from platewise.datasets.sample import Sample
from platewise.evaluation.matching import Match, Pair
from platewise.results import Plate
from platewise.text.spelling import fold

Kind = Literal["misread", "unread", "missed", "false", "loose", "look-alike"]
KINDS: dict[Kind, str] = {
    "misread": "Misread",
    "unread": "Found, but given no text",
    "missed": "Not found",
    "false": "Results where no plate is labelled",
    "loose": "Boxes that overlap their label too little",
    "look-alike": "Right but for O and 0, or I and 1",
}


class Mistake(NamedTuple):
    kind: Kind
    sample: Sample
    pair: Pair
    nearby: Sequence[Plate] = ()
    """For a missed plate, the results that have no label: one may be on it, in a box of quite another size."""

    def to_dict(self) -> dict[str, Any]:
        label, plate = self.pair.label, self.pair.plate
        return {
            "kind": self.kind,
            "image": self.sample.location,
            "label": self.pair.truth,
            "text": self.pair.text,
            "confidence": round(self.pair.confidence, 4),
            "label_box": label and list(label.box),
            "box": plate and [round(value, 1) for value in plate.box],
        }


def find_mistakes(matches: Sequence[Match]) -> list[Mistake]:
    """By kind, and the most confident first: those do the most harm, and are often faults of the labels."""
    order = list(KINDS)
    mistakes = (mistake for match in matches for mistake in _mistakes(match))
    return sorted(mistakes, key=lambda mistake: (order.index(mistake.kind), -mistake.pair.confidence))


def confusions(mistakes: Sequence[Mistake]) -> Counter[tuple[str, str]]:
    """How often one character was read as another, or (with an empty side) dropped or added."""
    counts: Counter[tuple[str, str]] = Counter()
    for pair in (mistake.pair for mistake in mistakes if mistake.kind == "misread"):
        for change, i, i_end, j, j_end in SequenceMatcher(None, fold(pair.truth), fold(pair.text)).get_opcodes():
            truth, text = pair.truth[i:i_end], pair.text[j:j_end]
            if change != "equal":
                counts.update(zip(truth, text, strict=True) if len(truth) == len(text) else [(truth, text)])
    return counts


def _mistakes(match: Match) -> Iterator[Mistake]:
    sample = match.outcome.sample
    for pair in match.pairs:
        if pair.plate is None:
            yield Mistake("unread" if match.outcome.crop and pair.truth else "missed", sample, pair, match.spare)
        elif pair.truth and match.outcome.stage != "detector" and pair.text != pair.truth:
            yield Mistake("look-alike" if pair.is_right else "misread" if pair.text else "unread", sample, pair)
        if pair.is_loose:
            yield Mistake("loose", sample, pair)
    for plate in match.spare:
        yield Mistake("false", sample, Pair(None, "", plate))
