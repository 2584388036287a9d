"""What each picture adds to the counts that the metrics are made of."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from platewise.evaluation.matching import Match, Pair
from platewise.results.plate import SURE_CONFIDENCE
from platewise.text.spelling import edit_distance, fold

COUNTS = ("pictures", "plates", "found", "texts", "read", "strict", "sure", "wrong", "extra", "stray")
"""The counts that are reported as they are."""


def tally(match: Match) -> Iterator[tuple[str, float]]:
    """Amounts to add, by name."""
    yield "pictures", 1
    yield "plates", len(match.pairs)
    yield "found", sum(pair.plate is not None for pair in match.pairs)
    if match.outcome.searched:
        overlaps = [hit.iou for hit in match.hits if hit.iou is not None]
        yield "boxes", len(match.pairs)
        yield "detections", len(match.hits)
        yield "hits", len(overlaps)
        yield "overlap", sum(overlaps)
    for name, value in match.outcome.mask_scores.items():
        yield f"mask_{name}", value
        yield f"mask_{name}_pictures", 1
    for pair in match.text_pairs:
        yield from _text_tally(pair)
    for plate in match.spare:
        if plate.text:
            yield ("stray", plate.confidence >= SURE_CONFIDENCE) if match.pairs else ("extra", 1)
            yield "given", 1
            yield "signs_given", len(plate.text)


def votes(matches: Iterable[Match]) -> list[bool]:
    """For each labelled plate of each track, whether the text read most often is right. Confidence breaks ties."""
    ballots: dict[tuple[str, str, str], list[Pair]] = defaultdict(list)
    for match in matches:
        sample = match.outcome.sample
        for pair in match.text_pairs if sample.track else ():
            ballots[sample.source, sample.track, fold(pair.truth)].append(pair)
    return [_winner(pairs) == truth for (_, _, truth), pairs in ballots.items()]


def _text_tally(pair: Pair) -> Iterator[tuple[str, float]]:
    truth, text, right = fold(pair.truth), fold(pair.text), pair.is_right
    sure = pair.confidence >= SURE_CONFIDENCE
    yield "texts", 1
    yield "answered", bool(text)
    yield "given", bool(text)
    yield "read", right
    yield "strict", pair.text == pair.truth
    yield "sure", sure
    yield "wrong", sure and not right
    yield "signs", len(truth)
    yield "signs_given", len(text)
    yield "signs_right", len(truth) if right else (Counter(truth) & Counter(text)).total()
    yield "edits", 0 if right else edit_distance(truth, text)


def _winner(pairs: list[Pair]) -> str:
    confidences = defaultdict(list)
    for pair in pairs:
        if pair.text:
            confidences[fold(pair.text)].append(pair.confidence)
    return max(confidences, key=lambda text: (len(confidences[text]), sum(confidences[text])), default="")
