"""Everything that an evaluation found, for a terminal, a program or a page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from platewise.evaluation.intervals import Estimate
from platewise.evaluation.matching import match
from platewise.evaluation.metrics import METRICS, Summary, summarise, summarise_by
from platewise.evaluation.mistakes import Mistake, find_mistakes
from platewise.evaluation.running import Outcome

VERSION = 1


class Section(NamedTuple):
    """A table with a row for each part and one for all."""

    title: str
    metrics: list[str]
    rows: list[tuple[str, list[Estimate | None]]]


@dataclass(frozen=True)
class Report:
    settings: dict[str, Any]
    """What was measured on what."""
    iou: float
    by: str
    overall: Summary
    parts: dict[str, Summary]
    mistakes: list[Mistake]

    @classmethod
    def of(
        cls,
        outcomes: Sequence[Outcome],
        *,
        iou: float = 0.5,
        by: str | None = None,
        settings: dict[str, Any] | None = None,
    ) -> Self:
        """`by` is "source", "subset", "split" or "script"; by default, source if there are several."""
        by = by or ("source" if len({outcome.sample.source for outcome in outcomes}) > 1 else "subset")
        matches = match(outcomes, iou)
        return cls(settings or {}, iou, by, summarise(matches), summarise_by(matches, by), find_mistakes(matches))

    @property
    def rows(self) -> list[tuple[str, Summary]]:
        return [*self.parts.items(), ("all", self.overall)]

    def sections(self) -> Iterator[Section]:
        for title in dict.fromkeys(METRICS[name].section for name in self.overall.metrics):
            names = [name for name in self.overall.metrics if METRICS[name].section == title]
            rows = [(part, [summary.metrics.get(name) for name in names]) for part, summary in self.rows]
            heading = f"Detection at IoU {self.iou:g}" if title == "Detection" else title
            yield Section(heading, names, [row for row in rows if any(row[1])])

    def to_dict(self) -> dict[str, Any]:
        return {
            "version": VERSION,
            "settings": self.settings,
            "iou": self.iou,
            "by": self.by,
            "all": self.overall.to_dict(),
            "parts": {name: summary.to_dict() for name, summary in self.parts.items()},
            "mistakes": [mistake.to_dict() for mistake in self.mistakes],
        }


def percent(estimate: Estimate | None) -> tuple[str, str]:
    """The value and its interval, as text."""
    if estimate is None:
        return "-", ""
    return f"{100 * estimate.value:.1f}", f"{100 * estimate.low:.1f}–{100 * estimate.high:.1f}"
