"""`platewise synth`"""

import argparse
from pathlib import Path

from platewise.cli import complain
from platewise.cli.progress import progress
from platewise.errors import DataError, OptionError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="a new folder for crops and labels.jsonl"
    )
    parser.add_argument("-n", "--count", type=int, default=1000, metavar="N", help="how many plates (default: 1000)")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="the same seed gives the same plates")
    parser.add_argument(
        "--damage", type=float, default=0.6, metavar="LEVEL", help="from 0, clean and frontal, to 1 (default: 0.6)"
    )
    parser.add_argument("--threads", type=int, metavar="N", help="how many cores to use (default: all)")
    for option, kind, metavar, meaning in (
        ("--region", str, "CODES", "countries, states or groups, as in de,bd (default: the whole world)"),
        ("--format", str, "PATTERN", "a format of your own, as in 'LL-DDDD' (L: letter, D: digit, /: next row)"),
        ("--fonts", Path, "DIR", "font files to draw with, which new alphabets need"),
        ("--real", Path, "DATA", "labelled real plates, whose characters are cut out and used again"),
        ("--backgrounds", Path, "DIR", "photos without plates, for surroundings and artwork"),
    ):
        parser.add_argument(option, action="append", default=[], type=kind, metavar=metavar, help=meaning)
    parser.add_argument("--glyphs", type=Path, metavar="FILE", help="an atlas of glyphs to draw with (.npz)")


def run(args: argparse.Namespace) -> int:
    if args.count < 1 or (args.threads is not None and args.threads < 1):
        raise OptionError(f"--{'count' if args.count < 1 else 'threads'} must be 1 or more")
    if args.seed < 0:
        raise OptionError("--seed must be 0 or more")
    if not 0 <= args.damage <= 1:
        raise OptionError("--damage must be from 0 to 1")

    from platewise.datasets.formats.jsonl import FILE_NAME, write_labels
    from platewise.datasets.loading import load_dataset
    from platewise.datasets.synth import PlateGenerator
    from platewise.datasets.synth.materials import harvest_samples, load_photos
    from platewise.datasets.synth.writing import check_unused, draw_samples
    from platewise.reading.workers import cores

    check_unused(args.out)
    datasets = [load_dataset(path) for path in args.real]
    for warning in filter(None, (dataset.warning() for dataset in datasets)):
        complain(warning)
    real = harvest_samples((sample for dataset in datasets for sample in dataset.samples), args.seed, complain)
    if datasets and not real:
        raise DataError(f"{args.real[0]}: has no one-row Latin plate with a text whose characters can be cut apart")
    generator = PlateGenerator(
        args.region,
        patterns=args.format,
        fonts=args.fonts,
        atlas=args.glyphs,
        photos=load_photos(args.backgrounds, complain),
        real=real,
        # A reassembled plate keeps its own format, which need not be among those asked for.
        reassembled=0 if args.region or args.format else 0.3,
    )
    workers = args.threads or cores()
    samples = draw_samples(generator, args.out, args.count, seed=args.seed, damage=args.damage, workers=workers)
    write_labels(args.out / FILE_NAME, progress(samples, args.count, "plate"))
    source = f", using the characters of {len(real):,} real ones" if real else ""
    print(f"Drew {args.count:,} plate{'s' * (args.count != 1)} in {args.out}{source}")
    return 0
