"""A run's losses and validation figures, as a table and as a picture."""

import csv
import io
from collections.abc import Sequence

from platewise.evaluation.charts import HEIGHT, WIDTH, line_chart
from platewise.training.recipe import Figures

AXES = ("step", "minutes")
CHARTS_IN_A_ROW = 3


def curves_csv(history: Sequence[Figures]) -> str:
    table = io.StringIO()
    writer = csv.DictWriter(table, [*AXES, *_figure_names(history)])
    writer.writeheader()
    writer.writerows({name: round(value, 5) for name, value in point.items()} for point in history)
    return table.getvalue()


def curves_svg(history: Sequence[Figures]) -> str:
    """A chart for each figure, since their scales differ widely."""
    charts = []
    for index, name in enumerate(_figure_names(history)):
        row, column = divmod(index, CHARTS_IN_A_ROW)
        line = [(point["step"], point[name]) for point in history if name in point]
        chart = line_chart(name.replace("_", " "), {name: line}, "step", "", x_range=(0, history[-1]["step"]))
        charts.append(f'<g transform="translate({column * WIDTH} {row * HEIGHT})">{chart}</g>')
    width, height = CHARTS_IN_A_ROW * WIDTH, -(-len(charts) // CHARTS_IN_A_ROW) * HEIGHT
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">', *charts, "</svg>"])


def _figure_names(history: Sequence[Figures]) -> list[str]:
    return list(dict.fromkeys(name for point in history for name in point if name not in AXES))
