"""What the commands that take labelled pictures share: their options, and tables for the terminal."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from platewise.cli import complain

if TYPE_CHECKING:
    from platewise.datasets.loading import Dataset
    from platewise.datasets.sample import Sample

FORMAT_NAMES = "jsonl, yolo, coco, voc, csv, txt, masks, names, openalpr, ccpd, crpd, ufpr, aolp or unlabelled"


def add_data_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", nargs="+", metavar="DATA", help="a folder, a zip archive or a label file")
    group = parser.add_argument_group("labels (worked out from the files unless given)")
    group.add_argument("--format", help=FORMAT_NAMES)
    group.add_argument("--classes", type=_names, action="extend", metavar="NAMES", help="the classes that are plates")
    kind = group.add_mutually_exclusive_group()
    kind.add_argument("--crops", action="store_const", const=True, help="each picture is one plate, already cut out")
    kind.add_argument("--scenes", dest="crops", action="store_const", const=False, help="each picture is a whole photo")


def add_selection_options(parser: argparse.ArgumentParser, split_help: str) -> None:
    group = parser.add_argument_group("which pictures (names may be joined by commas)")
    group.add_argument("--split", type=_names, action="extend", metavar="NAMES", help=split_help)
    group.add_argument("--subset", type=_names, action="extend", metavar="NAMES", help="as in AC,LE or blur")
    group.add_argument("--source", type=_names, action="extend", metavar="NAMES")
    group.add_argument("--limit", type=int, metavar="N", help="at most N, picked at random")
    group.add_argument("--seed", type=int, default=0, help="of random picks (default: 0)")


def data_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords for `load_dataset`."""
    return {"format": args.format, "classes": args.classes or (), "crops": args.crops}


def load_datasets(args: argparse.Namespace) -> list["Dataset"]:
    """Load each data set once, and say what was left out."""
    from platewise.datasets.loading import load_dataset

    datasets = [load_dataset(path, **data_options(args)) for path in dict.fromkeys(args.data)]
    for warning in filter(None, (dataset.warning() for dataset in datasets)):
        complain(printable(warning))
    return datasets


def selected(samples: Sequence["Sample"], args: argparse.Namespace) -> list["Sample"]:
    from platewise.datasets.splits import select

    splits = [] if "all" in (args.split or ()) else args.split or []
    return select(
        samples, splits=splits, subsets=args.subset or (), sources=args.source or (), limit=args.limit, seed=args.seed
    )


def print_table(rows: Sequence[Sequence[object]]) -> None:
    """Names at the left and figures at the right, after an empty line."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    first, *others = (max(map(len, column)) for column in zip(*cells, strict=True))
    print()
    for name, *figures in cells:
        print("  ".join([name.ljust(first), *map(str.rjust, figures, others)]).rstrip())


def printable(text: str) -> str:
    """Labels come from strangers, and a terminal would obey their control characters."""
    return text if text.isprintable() else "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]
