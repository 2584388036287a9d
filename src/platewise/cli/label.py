"""`platewise label`."""

import argparse
import shlex
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from platewise.cli import complain
from platewise.cli.data_options import add_data_options, load_datasets, printable
from platewise.cli.options import add_pipeline_options, pipeline_options
from platewise.cli.progress import progress
from platewise.errors import ImageError, OptionError
from platewise.reading.devices import DEFAULT_DEVICE

if TYPE_CHECKING:
    from platewise.datasets.sample import Sample

DEFAULT_SAM = "facebook/sam-vit-base"


def configure(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="a new folder, or this run's to resume (default: DATA-labelled)"
    )
    corners = parser.add_mutually_exclusive_group()
    corners.add_argument(
        "--sam",
        default=DEFAULT_SAM,
        metavar="MODEL",
        help="the Segment Anything that outlines boxes, as a Hugging Face id or a folder (default: %(default)s)",
    )
    corners.add_argument(
        "--no-sam", dest="sam", action="store_const", const=None, help="take corners from the reader; needs no extra"
    )
    add_pipeline_options(parser)


def run(args: argparse.Namespace) -> int:
    from platewise.labelling.folder import LabelFolder
    from platewise.labelling.job import label_into, unfinished
    from platewise.labelling.labeller import Labeller, sam_outline
    from platewise.reading.pipeline import Pipeline

    datasets = load_datasets(args)
    samples = [sample for dataset in datasets for sample in dataset.samples]
    out, options = _out(args, datasets[0].files.store.path), pipeline_options(args)
    folder = LabelFolder(out, _settings(options | {"sam": args.sam}))
    pipeline = Pipeline(**options)
    with folder.claim():
        waiting = unfinished(samples, folder)
        if len(waiting) < len(samples):
            complain(f"resuming: {len(samples) - len(waiting):,} of {len(samples):,} pictures are done")
        outline = sam_outline(args.sam, pipeline.threads, args.device or DEFAULT_DEVICE) if args.sam else None
        labeller = Labeller(pipeline, outline)
        try:
            counts = _count(progress(label_into(folder, waiting, labeller), len(waiting), "picture"))
        except KeyboardInterrupt:
            complain("interrupted; the same command goes on from here")
            raise
    print(f"Pictures added to {out}: {counts['pictures']:,}")
    print(f"Plates in them: {counts['plates']:,}, of which doubtful: {counts['doubtful']:,}")
    if counts["unlabelled"]:
        print(f"Pictures that stay unlabelled, as no plate was found: {counts['unlabelled']:,}")
    print(f"To check the plates, run this and open its Correct page: platewise serve --review {shlex.quote(str(out))}")
    return 1 if counts["failed"] else 0


def _out(args: argparse.Namespace, first: Path) -> Path:
    """`first` is the folder or archive that holds the first data set's pictures."""
    out = args.out or first.parent / f"{first.stem if first.is_file() else first.name}-labelled"
    for data in args.data:
        if out.resolve().is_relative_to(Path(data).resolve()):
            raise OptionError(f"{out}: --out must be outside {data}, or its labels would be taken for the input's")
    return out


def _settings(options: dict[str, Any]) -> dict[str, Any]:
    """What decides the labels. A model's folder goes by its name, so that the data set can be moved and shared."""
    models = {role: options[role] for role in ("detector", "reader", "sam") if options.get(role)}
    folders = {role: Path(name).resolve().name for role, name in models.items() if Path(name).is_dir()}
    return {name: value for name, value in (options | folders).items() if name not in ("threads", "device")}


def _count(results: Iterable["Sample | ImageError"]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for result in results:
        if isinstance(result, ImageError):
            complain(printable(f"left out {result}"))
            counts["failed"] += 1
            continue
        doubtful = sum(plate.is_doubtful for plate in result.plates)
        counts.update(pictures=1, plates=len(result.plates), doubtful=doubtful, unlabelled=not result.labelled)
    return counts
