"""Progress on stderr: a line for each validation, and a bar if stderr is a terminal."""

import sys
from typing import Never

from tqdm import tqdm

from platewise.training.curves import AXES
from platewise.training.recipe import Figures
from platewise.training.state import Record

BAR = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"


class Console:
    def __init__(self, quiet: bool = False) -> None:
        self.quiet = quiet
        self._bar: tqdm[Never] | None = None
        self._points_shown = 0

    def say(self, line: str) -> None:
        if not self.quiet:
            tqdm.write(line, file=sys.stderr)

    def show(self, record: Record) -> None:
        if self._bar is None:
            hidden = self.quiet or not sys.stderr.isatty()
            self._bar = tqdm(total=1, initial=record.progress, bar_format=BAR, leave=False, disable=hidden)
            self._points_shown = len(record.history)
            if record.step:
                self.say(f"resuming at step {record.step}, {record.progress:.0%} of the schedule")
            if record.baseline:
                self.say(f"starting model: {describe(record.baseline)}")
        for point in record.history[self._points_shown :]:
            if point.keys() >= record.baseline.keys():
                self.say(f"{record.progress:4.0%}  step {record.step}: {describe(point)}")
        self._points_shown = len(record.history)
        self._bar.set_postfix_str(f"step {record.step}", refresh=False)
        self._bar.update(record.progress - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def describe(figures: Figures) -> str:
    shown = {name: value for name, value in figures.items() if name not in AXES}
    return ", ".join(f"{name.replace('_', ' ')} {value:.3f}" for name, value in shown.items())
