"""The report as one HTML file that needs no other file, no script and no network."""

import base64
import io
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from pathlib import Path

import PIL.Image

from platewise.datasets.sheet import close_up
from platewise.errors import ImageError
from platewise.evaluation.charts import line_chart
from platewise.evaluation.intervals import Estimate
from platewise.evaluation.metrics import METRICS, Summary
from platewise.evaluation.mistakes import KINDS, Mistake, confusions
from platewise.evaluation.report import Report, percent
from platewise.evaluation.tallies import COUNTS
from platewise.reading.drawing import SURE, UNSURE
from platewise.reading.workers import cores, map_in_order

_HEADLINES = {
    "accuracy": "of texts read right",
    "cer": "character error rate",
    "sure_error": "of sure reads wrong",
    "recall": "detection recall",
    "precision": "detection precision",
    "ap": "average precision",
    "mask_dice": "Dice of the masks",
}
_PICTURE_SIZE = (280, 140)
_MOST_PICTURES_OF_A_KIND, _MOST_CONFUSIONS = 60, 15
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def html_page(report: Report) -> str:
    settings = "".join(f"<dt>{escape(key)}</dt><dd>{escape(str(value))}</dd>" for key, value in report.settings.items())
    return "\n".join(
        [
            '<!doctype html><html lang="en"><head><meta charset="utf-8">',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            "<title>platewise evaluation</title>",
            f"<style>{Path(__file__).with_suffix('.css').read_text(encoding='utf-8')}</style></head><body>",
            f"<h1>Evaluation</h1><dl>{settings}</dl>",
            f'<div class="row">{"".join(_headlines(report.overall))}</div>',
            f'<div class="row">{"".join(_charts(report.overall))}</div>',
            *_tables(report),
            *_gallery(report.mistakes),
            "</body></html>\n",
        ]
    )


def _headlines(summary: Summary) -> Iterator[str]:
    for name, title in _HEADLINES.items():
        if name in summary.metrics:
            value, interval = percent(summary.metrics[name])
            yield f'<p class="headline"><b>{value}%</b>{title}<small>95% interval {interval}</small></p>'


def _charts(summary: Summary) -> Iterator[str]:
    whole = (0.0, 1.0)
    if len(summary.detection_curve):
        line = {"": [(recall, precision) for _, precision, recall in summary.detection_curve.tolist()]}
        yield line_chart("Detection", line, "recall", "precision", x_range=whole, y_range=(0.9, 1))
    if len(summary.reading_curve):
        rows = summary.reading_curve.tolist()
        lines = {
            "precision": [(least, precision) for least, precision, _ in rows],
            "recall": [(least, recall) for least, _, recall in rows],
        }
        yield line_chart("Keeping the surer reads", lines, "least confidence", "share", x_range=whole, y_range=(0.9, 1))
        line = {"": [(part.confidence, part.accuracy) for part in summary.calibration]}
        yield line_chart("Calibration", line, "confidence", "accuracy", x_range=whole, y_range=whole, diagonal=True)


def _tables(report: Report) -> Iterator[str]:
    for title, names, rows in report.sections():
        yield f"<h2>{title}</h2>"
        headings = [METRICS[name].title for name in names]
        yield _table([report.by, *headings], ((part, map(_figure, estimates)) for part, estimates in rows))
        meanings = "; ".join(f"<i>{METRICS[name].title}</i>: {METRICS[name].meaning}" for name in names)
        yield f'<p class="note">In percent, with 95% intervals. {meanings}.</p>'
    yield "<h2>Counts</h2>"
    yield _table([report.by, *COUNTS], ((part, map(str, summary.counts.values())) for part, summary in report.rows))
    if common := confusions(report.mistakes).most_common(_MOST_CONFUSIONS):
        yield "<h2>Commonest confusions</h2>"
        changes = ((f"{truth or '(nothing)'} → {text or '(nothing)'}", [str(n)]) for (truth, text), n in common)
        yield _table(["label → read", "times"], changes)


def _figure(estimate: Estimate | None) -> str:
    value, interval = percent(estimate)
    return f"{value} <small>{interval}</small>"


def _table(headings: Sequence[str], rows: Iterable[tuple[str, Iterable[str]]]) -> str:
    """Each row is a name, which is plain text, and cells, which are HTML."""
    head = "".join(f"<th>{escape(heading)}</th>" for heading in headings)
    body = "".join(
        f'<tr><th scope="row">{escape(name)}</th>{"".join(f"<td>{cell}</td>" for cell in cells)}</tr>'
        for name, cells in rows
    )
    return f'<div class="wide"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'


def _gallery(mistakes: Sequence[Mistake]) -> Iterator[str]:
    yield "<h2>Mistakes</h2>"
    key = "Labels are outlined in green and results in amber. The most confident come first."
    yield f'<p class="note">{key if mistakes else "There are none."}</p>'
    for kind, title in KINDS.items():
        if own := [mistake for mistake in mistakes if mistake.kind == kind]:
            shown = own[:_MOST_PICTURES_OF_A_KIND]
            yield f"<h3>{title}: {len(own)}{f' (the first {len(shown)})' if len(shown) < len(own) else ''}</h3>"
            yield f'<div class="gallery">{"".join(map_in_order(_card, shown, cores()))}</div>'


def _card(mistake: Mistake) -> str:
    pair = mistake.pair
    lines = [f"label <b>{escape(pair.truth)}</b>"] if pair.truth else []
    if pair.text:
        lines.append(f"read  <b>{escape(pair.text)}</b> at {pair.confidence:.2f}")
    elif pair.plate:
        lines.append(f"no text; detector score {pair.plate.score:.2f}")
    caption = "".join(f"<span>{line}</span>" for line in lines) + f"<small>{escape(mistake.sample.image)}</small>"
    return f"<figure>{_picture(mistake)}<figcaption>{caption}</figcaption></figure>"


def _picture(mistake: Mistake) -> str:
    label, plate = mistake.pair.label, mistake.pair.plate
    try:
        rgb = mistake.sample.load_rgb()
    except ImageError as error:
        return f"<p>{escape(str(error))}</p>"
    outlines = [(label.polygon, SURE)] if label else []
    outlines += [(found.corners, UNSURE) for found in (plate, *mistake.nearby) if found and any(found.box)]
    subject = label or plate
    view = close_up(rgb, subject.box if subject else None, _PICTURE_SIZE, outlines)
    jpeg = io.BytesIO()
    PIL.Image.fromarray(view).save(jpeg, "JPEG", quality=85)
    return (
        f'<img alt="{KINDS[mistake.kind]}" src="data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}">'
    )
