"""The options that choose which model a command trains."""

import argparse
from typing import Any

from platewise.cli.numbers import count, part, positive, share, whole
from platewise.errors import OptionError

MODELS = ("cell-detector", "yolo", "unet", "samlp", "row-reader", "separable-ctc", "morn-aster", "platerec")
_SWITCH: dict[str, Any] = {"action": "store_const", "const": True}
_DESIGN: dict[str, dict[str, Any]] = {
    "width": {"type": positive, "metavar": "FACTOR", "help": "on the paper's numbers of channels (default: 1)"},
    "input_size": {"type": count, "metavar": "PIXELS", "help": "yolo, unet, samlp, platerec: the input's side"},
    "input_height": {"type": count, "metavar": "PIXELS", "help": "platerec: the input's height, if it is not square"},
    "pretrain": _SWITCH | {"help": "separable-ctc: train as an autoencoder, which needs no texts"},
    "rectifier": {"action": argparse.BooleanOptionalAction, "help": "morn-aster: straighten with MORN (default: yes)"},
    "directions": {"type": int, "choices": (1, 2), "help": "morn-aster: how many decoders (default: 2)"},
    "base": {"metavar": "MODEL", "help": "samlp, platerec: the pretrained network, as a Hugging Face id or a folder"},
    "rank": {"type": count, "metavar": "N", "help": "samlp: of the adapter (default: 4)"},
    "adapt": {"choices": ("both", "encoder", "decoder"), "help": "samlp: where the adapter goes (default: both)"},
    "optimiser": {"choices": ("sgd", "adamw"), "help": "samlp: the paper's, or one that needs fewer steps"},
    "checkpointing": _SWITCH | {"help": "samlp: use less memory, and more time"},
    "promptable": _SWITCH | {"help": "samlp: the second stage, --from a model of the first"},
    "prompts": {"choices": ("paper", "point", "mask", "both"), "help": "samlp: what masks are refined with"},
    "refinements": {"type": whole, "metavar": "N", "help": "samlp: how often a mask is refined (default: 1)"},
}


def add_model_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("model")
    group.add_argument("--model", choices=MODELS, metavar="NAME", help=f"one of {', '.join(MODELS)}")
    group.add_argument(
        "--from", dest="start", metavar="MODEL", help="the model to fine-tune (default: the shipped one)"
    )
    group.add_argument("--scratch", action="store_true", help="start from random weights")
    for name, settings in _DESIGN.items():
        group.add_argument(f"--{name.replace('_', '-')}", **settings)


def design_of(args: argparse.Namespace) -> dict[str, Any]:
    """The model's own options, as far as the user gave them."""
    return given(args, *_DESIGN)


def add_tuning_options(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("recipe (the defaults depend on the model and on --scratch)")
    group.add_argument("--batch", type=count, metavar="N", help="pictures per step and process")
    group.add_argument("--learning-rate", type=positive, metavar="RATE")
    group.add_argument("--freeze", type=whole, metavar="N", help="leave the network's first N stages as they are")
    group.add_argument("--keep-last", action="store_true", help="keep the last weights even if they validate worse")
    group.add_argument("--synthetic", type=part, metavar="SHARE", help="of synthetic plates in a batch")
    group.add_argument("--anchor", type=share, metavar="SHARE", help="how far to read those as the start does")
    group.add_argument("--region", action="append", default=[], metavar="CODES", help="their formats, as in br,eu")
    return group


def tuning_of(args: argparse.Namespace) -> dict[str, float]:
    """The fields of `Tuning`, as far as the user gave them."""
    if args.scratch and (args.freeze or args.anchor):
        raise OptionError("--freeze and --anchor keep what a starting model knows, and --scratch has none")
    return given(args, "batch", "learning_rate", "synthetic", "freeze", "anchor")


def given(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(args, name) for name in names if getattr(args, name) is not None}
