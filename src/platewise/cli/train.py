"""`platewise train`."""

import argparse
import math
import shlex
from pathlib import Path

from platewise.cli import complain
from platewise.cli.data_options import add_data_options, load_datasets
from platewise.cli.model_options import add_model_options, add_tuning_options, design_of, given, tuning_of
from platewise.cli.numbers import count, not_negative, part, positive, whole

DEFAULT_MINUTES = 10


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("role", choices=("detector", "reader"))
    add_data_options(parser)
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="a new folder, or this run's to resume")
    parser.add_argument("--seed", type=whole, default=0)
    parser.add_argument("--quiet", action="store_true", help="show no progress")
    add_model_options(parser)

    length = parser.add_argument_group(f"length (the first limit reached; default: {DEFAULT_MINUTES} minutes)")
    length.add_argument("--minutes", type=positive)
    length.add_argument("--epochs", type=positive)
    length.add_argument("--steps", type=count)
    length.add_argument(
        "--pause-after", type=positive, default=math.inf, metavar="MINUTES", help="stop, to resume later"
    )

    recipe = add_tuning_options(parser)
    recipe.add_argument("--validation", type=part, default=0.1, metavar="SHARE", help="of the data (default: 0.1)")

    made = parser.add_argument_group("synthetic plates")
    made.add_argument("--shape", action="append", default=[], type=_factor, metavar="KIND=FACTOR", help="as in china=2")
    made.add_argument("--fonts", action="append", default=[], type=Path, metavar="DIR", help="more fonts to draw with")
    made.add_argument("--glyphs", type=Path, metavar="FILE", help="an atlas of glyphs to draw with (.npz)")

    machine = parser.add_argument_group("hardware")
    machine.add_argument("--device", choices=("auto", "cpu", "cuda"), default="auto")
    machine.add_argument("--threads", type=count, metavar="N", help="how many cores to use (default: all)")
    machine.add_argument(
        "--workers", type=whole, metavar="N", help="processes that draw batches (default: none on a CPU)"
    )
    machine.add_argument(
        "--echo", type=count, default=1, metavar="N", help="use each batch N times, to feed a fast GPU"
    )
    machine.add_argument("--compile", action="store_true", help="compile the network; pays off in long runs on a GPU")


def run(args: argparse.Namespace) -> int:
    tuning = tuning_of(args)

    from platewise.training.card import option_for
    from platewise.training.job import Job, train
    from platewise.training.loop import LoopSettings
    from platewise.training.options import RecipeOptions
    from platewise.training.schedule import Budget

    budget = Budget(**(given(args, "minutes", "epochs", "steps") or {"minutes": DEFAULT_MINUTES}))
    loop = LoopSettings(budget, args.seed, args.workers, args.echo, args.compile, args.pause_after, args.keep_last)
    options = RecipeOptions(
        tuning=tuning,
        scratch=args.scratch,
        validation=args.validation,
        regions=tuple(args.region),
        shapes=dict(args.shape),
        fonts=tuple(args.fonts),
        glyphs=args.glyphs,
    )
    data, design = load_datasets(args), design_of(args)
    job = Job(args.role, data, args.out, loop, args.start, options, args.device, args.threads, args.model, design)
    try:
        record = train(job, quiet=args.quiet)
    except KeyboardInterrupt:
        complain("interrupted; the same command resumes from the last checkpoint")
        raise
    if record is not None:
        print(f"{record.outcome()} Use it with {option_for(args.role, design)} {shlex.quote(str(args.out))}")
    return 0


def _factor(text: str) -> tuple[str, float]:
    kind, _, factor = text.partition("=")
    try:
        return kind.strip().lower(), not_negative(factor)
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected something like china=2, not {text}") from None
