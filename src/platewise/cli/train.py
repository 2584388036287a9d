"""`platewise train`."""

import argparse
import math
import shlex
from pathlib import Path

from platewise.cli import complain
from platewise.cli.data_options import add_data_options, load_datasets
from platewise.cli.model_options import add_model_options, design_of
from platewise.cli.numbers import count, not_negative, part, positive, share, whole
from platewise.errors import OptionError

DEFAULT_MINUTES = 10
_TUNING = ("batch", "learning_rate", "synthetic", "freeze", "anchor")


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

    recipe = parser.add_argument_group("recipe (the defaults depend on the model and on --scratch)")
    recipe.add_argument("--batch", type=count, metavar="N", help="pictures per step and process")
    recipe.add_argument("--learning-rate", type=positive, metavar="RATE")
    recipe.add_argument("--freeze", type=whole, metavar="N", help="leave the network's first N stages as they are")
    recipe.add_argument("--validation", type=part, default=0.1, metavar="SHARE", help="of the data (default: 0.1)")
    recipe.add_argument("--keep-last", action="store_true", help="keep the last weights even if they validate worse")

    made = parser.add_argument_group("synthetic plates")
    made.add_argument("--synthetic", type=part, metavar="SHARE", help="of each batch")
    made.add_argument("--anchor", type=share, metavar="SHARE", help="how far to read them as the starting reader does")
    made.add_argument("--region", action="append", default=[], metavar="CODES", help="only these formats, as in br,eu")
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
    if args.scratch and (args.freeze or args.anchor):
        raise OptionError("--freeze and --anchor keep what a starting model knows, and --scratch has none")

    from platewise.training.job import Job, train
    from platewise.training.loop import LoopSettings
    from platewise.training.options import RecipeOptions
    from platewise.training.schedule import Budget

    budget = Budget(**(_given(args, "minutes", "epochs", "steps") or {"minutes": DEFAULT_MINUTES}))
    loop = LoopSettings(budget, args.seed, args.workers, args.echo, args.compile, args.pause_after, args.keep_last)
    options = RecipeOptions(
        tuning=_given(args, *_TUNING),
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
        print(f"{record.outcome()} Use it with --{args.role} {shlex.quote(str(args.out))}")
    return 0


def _given(args: argparse.Namespace, *names: str) -> dict[str, float]:
    return {name: getattr(args, name) for name in names if getattr(args, name) is not None}


def _factor(text: str) -> tuple[str, float]:
    kind, _, factor = text.partition("=")
    try:
        return kind.strip().lower(), not_negative(factor)
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected something like china=2, not {text}") from None
