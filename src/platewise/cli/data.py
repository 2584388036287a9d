"""`platewise data check` and `platewise data convert`."""

import argparse
import json
import textwrap
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from platewise.cli import complain
from platewise.cli.data_options import (
    add_data_options,
    add_selection_options,
    data_options,
    load_datasets,
    print_table,
    printable,
    selected,
)
from platewise.cli.progress import progress
from platewise.errors import OptionError

_MOST_FAULTS_SHOWN, _MOST_EXAMPLES = 100, 3
_YOLO_VALIDATION_SHARE = 0.1  # its trainers refuse a data set without one


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")

    summary = "count the labels, list their faults and draw a contact sheet"
    check = actions.add_parser("check", help=summary, description=f"{summary.capitalize()}.")
    add_data_options(check)
    check.add_argument("--sheet", type=Path, metavar="FILE", help="draw a contact sheet, as a .jpg or .png")
    check.add_argument("--seed", type=int, default=0, help="another seed puts other plates on the sheet")
    check.add_argument("--labels-only", action="store_true", help="do not decode the pictures, which takes longest")
    check.add_argument("--json", action="store_true", help="print JSON Lines, one line per data set, with every fault")

    summary = "copy pictures and labels into another format, merged and split"
    convert = actions.add_parser("convert", help=summary, description=f"{summary.capitalize()}.")
    add_data_options(convert)
    convert.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new or empty folder")
    convert.add_argument("--to", choices=("jsonl", "yolo", "coco"), default="jsonl", help="default: jsonl, our own")
    add_selection_options(convert, "train, val or test (default: all)")
    splits = convert.add_argument_group("new splits (by plate text and group; official ones are kept)")
    splits.add_argument("--val", type=float, metavar="SHARE", help="as in 0.1, which yolo gets if it would have none")
    splits.add_argument("--test", type=float, metavar="SHARE")
    splits.add_argument("--test-subset", metavar="NAME", help="test on this subset and train on the others, as in AOLP")


def run(args: argparse.Namespace) -> int:
    return _check(args) if args.action == "check" else _convert(args)


def _check(args: argparse.Namespace) -> int:
    import PIL.Image

    from platewise.datasets.census import census
    from platewise.datasets.checking import orphan_faults, picture_faults
    from platewise.datasets.loading import scan_dataset
    from platewise.datasets.sheet import contact_sheet
    from platewise.reading.folders import ModelSpec, locate_model
    from platewise.text.alphabet import Alphabet

    if args.sheet and args.sheet.suffix.lower() not in (".jpg", ".jpeg", ".png"):
        raise OptionError(f"{args.sheet}: the contact sheet's name must end in .jpg or .png")
    alphabet = Alphabet(ModelSpec.load(locate_model(None, "reader")).alphabet)
    status, samples = 0, []
    for path in args.data:
        dataset = scan_dataset(path, **data_options(args))
        faults = dataset.faults + orphan_faults(dataset)
        if not args.labels_only:
            total = len(dataset.samples)
            faults += picture_faults(dataset.samples, lambda items, total=total: progress(items, total, "picture"))  # type: ignore[misc]
        faults.sort(key=lambda fault: fault[:2])
        found = census(dataset, alphabet)
        if args.json:
            print(json.dumps(found | {"faults": [fault._asdict() for fault in faults]}, ensure_ascii=False))
        else:
            _print_census(found)
            _print_faults(list(map(str, faults)))
        status |= bool(faults)
        samples += dataset.samples
    if args.sheet and samples:
        if args.sheet.exists() and any(args.sheet.resolve() == s.store.path / s.image for s in samples):
            raise OptionError(f"{args.sheet}: the contact sheet would overwrite one of the pictures")
        args.sheet.parent.mkdir(parents=True, exist_ok=True)
        PIL.Image.fromarray(contact_sheet(samples, args.seed)).save(args.sheet, quality=90)
    if not args.json and samples:
        print(f"Contact sheet: {args.sheet}" if args.sheet else "To see the labels drawn, add --sheet sheet.jpg.")
    return status


def _print_census(found: dict[str, Any]) -> None:
    print(f"{found['path']}: format {found['format']}")
    for field, parts in (found["by"] or {"": {}}).items():
        rows = [[name, *counts.values()] for name, counts in [*parts.items(), ("all", found["all"])]]
        print_table([[field, *found["all"]], *rows])
    print()
    if found["alphabet"]:
        signs = " ".join(f"{sign}:{count}" for sign, count in found["alphabet"].items())
        print(textwrap.fill(f"Alphabet of {len(found['alphabet'])}: {signs}", 100, subsequent_indent="  "))
        print("Text lengths:", " ".join(f"{length}:{count}" for length, count in found["text_lengths"].items()))
    if found["new_signs"]:
        print("New to the shipped reader, so training would add them:", *found["new_signs"])
    _print_examples("Pictures without usable labels, left out", found["unused_pictures"])
    _print_examples(
        "Texts or groups in more than one split, which flatters a model", list(found["shared_between_splits"])
    )


def _print_examples(title: str, names: Sequence[str]) -> None:
    if names:
        examples = ", ".join(names[:_MOST_EXAMPLES]) + (", ..." if len(names) > _MOST_EXAMPLES else "")
        print(printable(f"{title}: {len(names)} ({examples})"))


def _print_faults(faults: Sequence[str]) -> None:
    print(f"\nFaults: {len(faults)}" if faults else "\nNo faults.")
    for fault in faults[:_MOST_FAULTS_SHOWN]:
        print(printable(fault))
    if len(faults) > _MOST_FAULTS_SHOWN:
        print(f"... and {len(faults) - _MOST_FAULTS_SHOWN} more, which --json lists")


def _convert(args: argparse.Namespace) -> int:
    from platewise.datasets.converting import convert
    from platewise.datasets.splits import assign_splits, hold_out

    datasets = load_datasets(args)
    samples = selected([sample for dataset in datasets for sample in dataset.samples], args)
    if args.test_subset:
        samples = hold_out(samples, args.test_subset)
    lacks_val = args.to == "yolo" and not any(sample.split == "val" for sample in samples)
    val = _YOLO_VALIDATION_SHARE if args.val is None and lacks_val else args.val
    if val or args.test:
        samples = assign_splits(samples, val=val or 0, test=args.test or 0, seed=args.seed)
    copies, errors = convert(samples, args.out, args.to, progress=lambda own: progress(own, len(own), "picture"))

    for error in errors:
        complain(printable(f"left out: {error}"))
    if boxless := len(samples) - len(copies) - len(errors):
        complain(f"pictures left out, as {args.to} would say that they show no plate: {boxless}")
    if args.to == "yolo" and any(copy.texts for copy in copies):
        complain("yolo has no place for the plates' texts; jsonl and coco keep them")
    splits = ", ".join(f"{split} {count}" for split, count in Counter(c.split for c in copies if c.split).items())
    print(f"Pictures written to {args.out}: {len(copies)}" + (f" ({splits})" if splits else ""))
    return int(bool(errors) or any(dataset.faults for dataset in datasets))
