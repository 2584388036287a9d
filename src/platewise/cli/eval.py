"""`platewise eval`."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from platewise.cli import complain
from platewise.cli.data_options import (
    add_data_options,
    add_selection_options,
    load_datasets,
    print_table,
    printable,
    selected,
)
from platewise.cli.options import add_pipeline_options, pipeline_options
from platewise.cli.progress import progress
from platewise.errors import DataError, OptionError

if TYPE_CHECKING:
    from platewise.datasets.loading import Dataset
    from platewise.datasets.sample import Sample
    from platewise.evaluation.report import Report
    from platewise.evaluation.running import Outcome


def configure(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    parser.add_argument("--results", type=Path, metavar="FILE", help="score this output of `read --json`; run no model")
    parser.add_argument(
        "--only",
        choices=("detector", "reader"),
        default="both",
        help="measure one stage; the reader is given the labelled boxes",
    )
    parser.add_argument("--iou", type=float, default=0.5, help="the overlap at which a box is right (default: 0.5)")
    parser.add_argument(
        "--masks",
        action=argparse.BooleanOptionalAction,
        help="compare masks too (Dice and others), filling boxes if need be (default: if the detector gives masks)",
    )
    parser.add_argument("--by", choices=("source", "subset", "split", "script"), help="default: source, or else subset")
    parser.add_argument("--json", action="store_true", help="print the figures and every mistake as JSON")
    parser.add_argument("--html", type=Path, metavar="FILE", help="write a report with curves and pictures of mistakes")
    add_selection_options(parser, "train, val, test or all (default: the first there is of test, val and all)")
    add_pipeline_options(parser)


def run(args: argparse.Namespace) -> int:
    from platewise.evaluation.page import html_page
    from platewise.evaluation.report import Report

    if not 0 < args.iou <= 1:
        raise OptionError(f"--iou must be above 0 and at most 1, not {args.iou:g}")
    if args.results and (pipeline_options(args) or args.only == "reader"):
        raise OptionError("--results runs no model, so it takes neither the reading options nor --only reader")
    if args.masks and args.only == "reader":
        raise OptionError("--masks measures a detector, so it does not go with --only reader")
    if args.html:
        if args.html.suffix.lower() not in (".html", ".htm"):
            raise OptionError(f"{args.html}: the report's name must end in .html")
        args.html.parent.mkdir(parents=True, exist_ok=True)  # fails now, not after the run

    datasets = load_datasets(args)
    samples = _samples(datasets, args)
    outcomes = _saved(samples, args) if args.results else _fresh(samples, args)
    report = Report.of(outcomes, iou=args.iou, by=args.by, settings=_settings(outcomes, args))
    if args.json:
        print(json.dumps(report.to_dict(), ensure_ascii=False))
    else:
        _print(report)
    if args.html:
        args.html.write_text(html_page(report), encoding="utf-8", errors="replace")
    return int(any(outcome.error for outcome in outcomes) or any(dataset.faults for dataset in datasets))


def _samples(datasets: Sequence["Dataset"], args: argparse.Namespace) -> list["Sample"]:
    from platewise.datasets.splits import for_testing
    from platewise.evaluation.running import is_measurable

    samples = [sample for dataset in datasets for sample in dataset.samples]
    if not args.split:
        samples = [sample for dataset in datasets for sample in for_testing(dataset.samples, args.subset or ())]
    measurable = [sample for sample in samples if is_measurable(sample, args.only)]
    if not measurable:
        needed = {"both": "boxes or texts", "detector": "boxes", "reader": "both a box and a text"}[args.only]
        raise DataError(f"{', '.join(args.data)}: no picture has {needed} to measure by; try `platewise data check`")
    return selected(measurable, args)


def _fresh(samples: Sequence["Sample"], args: argparse.Namespace) -> list["Outcome"]:
    from platewise.evaluation.running import evaluate
    from platewise.reading.pipeline import Pipeline

    pipeline = Pipeline(**pipeline_options(args))
    outcomes = list(progress(evaluate(pipeline, samples, args.only, masks=args.masks), len(samples), "picture"))
    for outcome in outcomes:
        if outcome.error:
            complain(printable(f"counted as missed: {outcome.error}"))
    return outcomes


def _saved(samples: Sequence["Sample"], args: argparse.Namespace) -> list["Outcome"]:
    from platewise.evaluation.running import with_box_masks
    from platewise.evaluation.saved import load_outcomes

    outcomes = load_outcomes(args.results, samples, args.only)
    if args.masks:
        outcomes = list(progress(map(with_box_masks, outcomes), len(outcomes), "picture"))
    if absent := [outcome.sample.location for outcome in outcomes if outcome.error]:
        complain(printable(f"pictures without a result, counted as missed: {len(absent)}, such as {absent[0]}"))
    return outcomes


def _settings(outcomes: Sequence["Outcome"], args: argparse.Namespace) -> dict[str, Any]:
    crops = sum(outcome.crop for outcome in outcomes)
    kinds = {"whole photos": len(outcomes) - crops, "crops": crops}
    settings = {
        "data": ", ".join(args.data),
        "split": ", ".join(sorted({outcome.sample.split or "" for outcome in outcomes} - {""})),
        "pictures": " and ".join(f"{count} {kind}" for kind, count in kinds.items() if count),
        "only": "" if args.only == "both" else args.only,
    }
    stages = ("detector", "reader") if args.only == "both" else (args.only,)
    models = {"results": args.results} if args.results else dict.fromkeys(stages, "shipped")
    for name, value in (models | pipeline_options(args)).items():
        settings[name] = ",".join(value) if isinstance(value, list) else str(value)
    return {name: value for name, value in settings.items() if value}


def _print(report: "Report") -> None:
    from platewise.evaluation.metrics import METRICS
    from platewise.evaluation.report import percent

    print(printable("; ".join(f"{name}: {value}" for name, value in report.settings.items())))
    print_table([["Counts", *report.overall.counts], *([name, *part.counts.values()] for name, part in report.rows)])
    for title, names, rows in report.sections():
        table = [[f"{title}, %", *(METRICS[name].title for name in names)]]
        for part, estimates in rows:
            figures = (percent(estimate) for estimate in estimates)
            table.append([part, *(f"{value} {f'({span})' if span else '':>13}" for value, span in figures)])
        print_table(table)
    print("\nIn brackets: 95% intervals.")
