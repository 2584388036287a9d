"""Weighing a reader's hypotheses by national formats, and filtering them."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import combinations

from platewise.errors import OptionError
from platewise.text.formats import Formats, Match
from platewise.text.hypothesis import Hypothesis
from platewise.text.spelling import fold

# A format multiplies a text's odds by no more than this, so it cannot overturn a read that is 95% sure.
MOST_WEIGHT = 16
WORLD_TRUST = 0.45  # below 1, because the reader has learnt much of the world's formats already
MOST_SWAPS = 3
_TWINS = {"O": "0", "0": "O", "I": "1", "1": "I"}


class Ranking:
    """The formats of the whole world are a weak prior, and those of named regions a stronger one."""

    def __init__(
        self, regions: str | Iterable[str] = (), *, strict: bool = False, pattern: str | re.Pattern[str] | None = None
    ) -> None:
        self._named = Formats(regions) if regions else None
        if strict and not self._named:
            raise OptionError("strict needs a region, whose formats it then holds texts to")
        self._strict = strict
        try:
            self._pattern = re.compile(pattern, re.IGNORECASE) if isinstance(pattern, str) else pattern
        except re.error as error:
            raise OptionError(f"pattern {pattern!r} is not a regular expression: {error}") from None

    def rank(self, hypotheses: Sequence[Hypothesis]) -> list[Hypothesis]:
        """Share the hypotheses' probability out anew. Best first, with the spellings of one folded text together."""
        hypotheses = [self._respelt(hypothesis) for hypothesis in hypotheses]
        if len(hypotheses) < 2:
            return hypotheses
        odds: dict[str, float] = defaultdict(float)
        for hypothesis in hypotheses:
            odds[hypothesis.text] += hypothesis.probability * self._weight(hypothesis.text)
        scale = sum(hypothesis.probability for hypothesis in hypotheses) / (sum(odds.values()) or 1)
        rows = {hypothesis.text: hypothesis.rows for hypothesis in reversed(hypotheses)}
        ranked = [Hypothesis(rows[text], value * scale) for text, value in odds.items()]
        folded_odds: dict[str, float] = defaultdict(float)
        for text, value in odds.items():
            folded_odds[fold(text)] += value
        return sorted(ranked, key=lambda one: (-folded_odds[fold(one.text)], -one.probability))

    def allows(self, text: str) -> bool:
        """Whether a text passes `strict` and `pattern`."""
        return not (self._strict and not self.match(text)) and not (self._pattern and not self._pattern.fullmatch(text))

    @property
    def filters(self) -> bool:
        return self._strict or self._pattern is not None

    def match(self, text: str) -> Match | None:
        """The named region whose format a text has."""
        return self._named.match(text) if self._named else None

    def is_known(self, text: str) -> bool:
        """Whether a text has a format that is wanted, or that any region has."""
        return self._is_wanted(text) or _world().likelihood(text) > 0

    def _is_wanted(self, text: str) -> bool:
        return self.allows(text) and bool(self._pattern or self.match(text))

    def _weight(self, text: str) -> float:
        if self._is_wanted(text):
            return MOST_WEIGHT
        likelihood = _world().likelihood(text)
        fit = likelihood and likelihood / _free_form_likelihood(text)  # which is 0 for a very long text
        weight = min((1 + fit) ** WORLD_TRUST, MOST_WEIGHT)
        return math.sqrt(weight) if self._named or self._pattern else weight

    def _respelt(self, hypothesis: Hypothesis) -> Hypothesis:
        """Swap O and 0, or I and 1, where that gives a wanted text. Many fonts draw them alike, so it defies no ink."""
        if not self._named and not self._pattern:
            return hypothesis
        text = next(filter(self._is_wanted, _spellings(hypothesis.text)), hypothesis.text)
        chars = iter(text)
        return hypothesis._replace(rows=tuple("".join(next(chars) for _ in row) for row in hypothesis.rows))


def folded_probability(text: str, hypotheses: Iterable[Hypothesis]) -> float:
    """The probability of a text, if O and 0, and I and 1, count as the same."""
    folded = fold(text)
    return sum(hypothesis.probability for hypothesis in hypotheses if fold(hypothesis.text) == folded)


@cache
def _world() -> Formats:
    return Formats()


def _free_form_likelihood(text: str) -> float:
    """Of a text of 1 to 12 places, each as likely to hold a digit as a letter."""
    return math.prod(1 / 20 if char.isdigit() else 1 / 52 for char in text) / 12


def _spellings(text: str) -> Iterator[str]:
    """The text, then its spellings with ever more look-alikes swapped."""
    places = [place for place, char in enumerate(text) if char in _TWINS]
    for count in range(MOST_SWAPS + 1):
        for swapped in combinations(places, count):
            yield "".join(_TWINS[char] if place in swapped else char for place, char in enumerate(text))
