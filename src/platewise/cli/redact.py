"""`platewise redact`."""

import argparse

from platewise.cli import complain
from platewise.cli.options import add_hardware_options, pipeline_options
from platewise.cli.progress import progress


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a photo, a video, or a folder of them")
    parser.add_argument(
        "-o", "--out", metavar="PATH", help="a folder or, for one file, its copy (default: NAME-redacted beside it)"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace earlier copies, but never an original")
    parser.add_argument("--threshold", type=float, metavar="SCORE", help="the least detector score; lower covers more")
    parser.add_argument("--detector", metavar="MODEL", help="a model folder or Hugging Face id")
    add_hardware_options(parser)


def run(args: argparse.Namespace) -> int:
    from platewise.redaction.batch import run_jobs
    from platewise.redaction.jobs import plan

    options = pipeline_options(args)
    failed = False
    for outcome in run_jobs(plan(args.paths, args.out), overwrite=args.overwrite, progress=progress, **options):
        if outcome.covered is not None:
            unit = ("frame" if outcome.job.is_video else "place") + ("" if outcome.covered == 1 else "s")
            print(f"{outcome.job.target}  {outcome.covered} {unit} covered", flush=True)
        if outcome.error:
            complain(outcome.error)
            failed = True
    return int(failed)
