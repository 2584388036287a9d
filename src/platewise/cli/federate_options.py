"""The options that `platewise federate simulate` and `server` share."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from platewise.cli.model_options import add_model_options, add_tuning_options, design_of, tuning_of
from platewise.cli.numbers import count, number, positive, whole
from platewise.errors import OptionError

if TYPE_CHECKING:
    from platewise.federated.federation import Federation
    from platewise.federated.privacy import Privacy

DEFAULT_EPSILON, DEFAULT_DELTA, DEFAULT_CLIP = 8.0, 1e-5, 1.0
probability = number(float, "between 0 and 1", lambda x: 0 < x < 1)


def add_run_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="a new folder, or this run's to resume")
    parser.add_argument("--rounds", type=count, default=20, metavar="N", help="(default: %(default)s)")
    parser.add_argument(
        "--steps", type=count, default=20, metavar="N", help="a site's in a round (default: %(default)s)"
    )
    parser.add_argument("--seed", type=whole, default=0)
    add_model_options(parser)
    add_tuning_options(parser)

    privacy = parser.add_argument_group("privacy")
    privacy.add_argument(
        "--aggregator",
        choices=("mean", "fixed", "adaptive"),
        default="mean",
        help="the weighted mean (default), or differential privacy with fixed or adaptive clipping",
    )
    level = privacy.add_mutually_exclusive_group()
    level.add_argument("--epsilon", type=positive, help=f"for the whole run (default: {DEFAULT_EPSILON:g})")
    level.add_argument("--noise", type=positive, metavar="MULTIPLIER", help="set the noise, and be told epsilon")
    privacy.add_argument("--delta", type=probability, help=f"(default: {DEFAULT_DELTA:g})")
    privacy.add_argument(
        "--clip", type=positive, metavar="NORM", help=f"of a site's update (default: {DEFAULT_CLIP:g})"
    )
    privacy.add_argument(
        "--no-secure-aggregation", action="store_true", help="let the server see each update; needed under 3 sites"
    )


def federation_of(args: argparse.Namespace, fewest_sites: int | None = None) -> "Federation":
    tuning = tuning_of(args)
    if args.aggregator == "mean" and any((args.epsilon, args.noise, args.delta, args.clip)):
        raise OptionError("--epsilon, --noise, --delta and --clip need --aggregator fixed or adaptive")

    from platewise.federated.federation import Federation
    from platewise.federated.plan import Plan

    most_epsilon = None if args.noise else args.epsilon or DEFAULT_EPSILON
    privacy = None if args.aggregator == "mean" else _privacy_of(args)
    return Federation(
        Plan(args.steps, tuning, tuple(args.region), not args.no_secure_aggregation, privacy),
        rounds=args.rounds,
        out=args.out,
        model=args.model,
        start=args.start,
        design=design_of(args),
        scratch=args.scratch,
        seed=args.seed,
        keep_last=args.keep_last,
        most_epsilon=most_epsilon,
        fewest_sites=fewest_sites,
        threads=args.threads,
    )


def _privacy_of(args: argparse.Namespace) -> "Privacy":
    from platewise.federated.privacy import Privacy, noise_for

    delta = args.delta or DEFAULT_DELTA
    noise = args.noise or noise_for(args.epsilon or DEFAULT_EPSILON, delta, args.rounds)
    return Privacy(noise, args.clip or DEFAULT_CLIP, args.aggregator == "adaptive", delta)
