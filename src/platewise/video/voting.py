"""The vote over the readings of one plate."""

from platewise.text.spelling import fold
from platewise.video.sightings import LEGIBLE, SURE, Sighting, aspect, is_fragment, ratio, size

CLEAR_SIZE = 40
"""Pixels. A smaller plate needs more readings to settle."""
_WINNING_LEAD = 2.0  # in perfect readings, so it takes three real ones
_SECONDS_TO_SETTLE = 0.2
_SECONDS_TO_SETTLE_IF_PARTIAL = 1.0
_SHORT_TEXT = 5
_HIDDEN_ASPECT_RATIO = 1.1  # a box changes its shape by more than this when characters are hidden
_MOST_TEXTS = 8


class Tally:
    """The readings that gave one text, but for O/0 and I/1. `text` and `best` are of the heaviest spelling."""

    def __init__(self, first: Sighting) -> None:
        self.first = self.last = self.best = first
        self.text = ""
        self.count = 0
        self.weight = 0.0
        self.confidence = 0.0
        """That of the surest."""
        self._spellings: dict[str, tuple[float, Sighting]] = {}

    def add(self, text: str, sighting: Sighting) -> None:
        weight, best = self._spellings.get(text, (0.0, sighting))
        self._spellings[text] = weight + _weight(sighting), max(best, sighting, key=_weight)
        self.text = max(self._spellings, key=lambda spelling: self._spellings[spelling][0])
        self.last, self.best = sighting, self._spellings[self.text][1]
        self.count += 1
        self.weight += _weight(sighting)
        self.confidence = max(self.confidence, sighting.confidence)


class Vote:
    """Readings weigh by confidence and by size, so that a few close ones outvote many from afar."""

    def __init__(self) -> None:
        self._tallies: dict[str, Tally] = {}

    def add(self, sighting: Sighting) -> None:
        if not sighting.text:
            return
        key = fold(sighting.text)
        if key not in self._tallies and len(self._tallies) >= _MOST_TEXTS:
            del self._tallies[min(self._tallies, key=lambda other: self._tallies[other].weight)]
        self._tallies.setdefault(key, Tally(sighting)).add(sighting.text, sighting)

    @property
    def leader(self) -> Tally | None:
        return next(iter(self._ranking()), None)

    @property
    def confidence(self) -> float:
        """The leader's confidence, less the share of the vote that went to others."""
        ranking = self._ranking()
        total = sum(tally.weight**2 for tally in ranking)  # squared, so that scattered misreadings count for little
        return ranking[0].confidence * ranking[0].weight ** 2 / total if total else 0.0

    @property
    def is_settled(self) -> bool:
        ranking = self._ranking()
        if not ranking or ranking[0].confidence < SURE:
            return False
        leader = ranking[0]
        lead = leader.weight - (ranking[1].weight if len(ranking) > 1 else 0)
        return lead > _WINNING_LEAD * max(
            size(leader.best.box), CLEAR_SIZE
        ) and leader.last.seconds - leader.first.seconds >= self._seconds_to_settle(leader)

    def _ranking(self) -> list[Tally]:
        """Best first, without the texts that were read while part of the plate was hidden."""
        tallies = self._tallies.values()
        whole = [tally for tally in tallies if not any(_is_part_of(tally, other) for other in tallies)]
        return sorted(whole, key=lambda tally: -tally.weight)

    def _seconds_to_settle(self, leader: Tally) -> float:
        """A plate that comes out from behind something reads as a short text first, and then as ever longer ones."""
        if leader.last.at_edge or len(leader.text) <= _SHORT_TEXT:
            return _SECONDS_TO_SETTLE_IF_PARTIAL
        seconds_a_character = [
            (leader.first.seconds - tally.first.seconds) / (len(leader.text) - len(tally.text))
            for tally in self._tallies.values()
            if tally.confidence >= LEGIBLE and is_fragment(tally.text, leader.text)
        ]
        return min(max(2 * max(seconds_a_character, default=0), _SECONDS_TO_SETTLE), _SECONDS_TO_SETTLE_IF_PARTIAL)


def _weight(sighting: Sighting) -> float:
    return sighting.confidence**2 * size(sighting.box)


def _is_part_of(part: Tally, whole: Tally) -> bool:
    """The shape tells a hidden character from one that the reader made up."""
    return (
        whole.confidence >= SURE
        and is_fragment(part.text, whole.text)
        and ratio(aspect(part.best.box), aspect(whole.best.box)) > _HIDDEN_ASPECT_RATIO
    )
