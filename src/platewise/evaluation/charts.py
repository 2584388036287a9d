"""Line charts as SVG text."""

import math
from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple

Line = Sequence[tuple[float, float]]
Range = tuple[float, float]

WIDTH, HEIGHT = 380, 290
_LEFT, _TOP, _RIGHT, _BOTTOM = 56, 46, WIDTH - 14, HEIGHT - 42
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00")  # told apart by colour-blind readers too
_MOST_POINTS, _MOST_DOTS = 400, 20
_LEGEND_SIGN_WIDTH = 7


class _Axis(NamedTuple):
    ticks: list[float]
    start: float
    end: float
    """In pixels."""

    def place(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self.start + share * (self.end - self.start), 1)


def line_chart(
    title: str,
    lines: Mapping[str, Line],
    x_label: str,
    y_label: str,
    *,
    x_range: Range | None = None,
    y_range: Range | None = None,
    diagonal: bool = False,
) -> str:
    """An `<svg>` element, WIDTH x HEIGHT. The axes cover the points, and the ranges if those are given."""
    finite = {name: [point for point in line if all(map(math.isfinite, point))] for name, line in lines.items()}
    points = [point for line in finite.values() for point in line]
    x = _Axis(_ticks([*(point[0] for point in points), *(x_range or ())]), _LEFT, _RIGHT)
    y = _Axis(_ticks([*(point[1] for point in points), *(y_range or ())]), _BOTTOM, _TOP)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" viewBox="0 0 {WIDTH} {HEIGHT}" '
        f'role="img" aria-label="{escape(title)}" font-family="sans-serif" font-size="12" fill="#222">',
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="#fff"/>',
        f'<text x="{_LEFT}" y="18" font-size="14" font-weight="bold">{escape(title)}</text>',
        *_frame(x, y, x_label, y_label),
    ]
    if diagonal:
        parts.append(f'<path d="M{_LEFT} {_BOTTOM}L{_RIGHT} {_TOP}" stroke="#888" stroke-dasharray="4"/>')
    legend_x = _LEFT
    for index, (name, line) in enumerate(finite.items()):
        colour = _COLOURS[index % len(_COLOURS)]
        parts += _stroke([(x.place(a), y.place(b)) for a, b in _thinned(line)], colour)
        if len(finite) > 1:
            parts.append(f'<text x="{legend_x}" y="36" fill="{colour}">● {escape(name)}</text>')
            legend_x += _LEGEND_SIGN_WIDTH * (len(name) + 4)
    return "\n".join([*parts, "</svg>"])


def _ticks(values: Sequence[float]) -> list[float]:
    """About five round numbers that span the values."""
    low, high = min(values, default=0), max(values, default=1)
    span = high - low or abs(high) or 1
    magnitude = 10.0 ** math.floor(math.log10(span / 5))
    step = next(magnitude * factor for factor in (1, 2, 5, 10) if span / (magnitude * factor) <= 6)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return [index * step for index in range(first, max(last, first + 1) + 1)]


def _frame(x: _Axis, y: _Axis, x_label: str, y_label: str) -> list[str]:
    parts = []
    for tick in x.ticks:
        parts.append(f'<path d="M{x.place(tick)} {_TOP}V{_BOTTOM}" stroke="#e3e3e3"/>')
        parts.append(f'<text x="{x.place(tick)}" y="{_BOTTOM + 16}" text-anchor="middle">{tick:g}</text>')
    for tick in y.ticks:
        parts.append(f'<path d="M{_LEFT} {y.place(tick)}H{_RIGHT}" stroke="#e3e3e3"/>')
        parts.append(f'<text x="{_LEFT - 6}" y="{y.place(tick)}" dy="4" text-anchor="end">{tick:g}</text>')
    upwards = f"translate(13 {(_TOP + _BOTTOM) / 2}) rotate(-90)"
    return [
        *parts,
        f'<text x="{(_LEFT + _RIGHT) / 2}" y="{HEIGHT - 8}" text-anchor="middle">{escape(x_label)}</text>',
        f'<text transform="{upwards}" text-anchor="middle">{escape(y_label)}</text>',
    ]


def _thinned(line: Line) -> Line:
    return [*line[: -1 : math.ceil(len(line) / _MOST_POINTS)], line[-1]] if line else line


def _stroke(pixels: Line, colour: str) -> list[str]:
    path = " ".join(f"{x},{y}" for x, y in pixels)
    dots = [f'<circle cx="{x}" cy="{y}" r="3" fill="{colour}"/>' for x, y in pixels if len(pixels) <= _MOST_DOTS]
    return [f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>', *dots]
