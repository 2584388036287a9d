"""The models that `platewise train --model` knows, and where a run of one starts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from torch import nn

from platewise.errors import ModelError, OptionError
from platewise.networks.registry import NETWORKS, build_network, load_network
from platewise.reading.folders import ModelName, ModelSpec, Role, locate_model
from platewise.training.recipe import Recipe
from platewise.training.setup import Setup

Design = Mapping[str, Any]
"""A model's own options, such as its width. They are kept in `ModelSpec.design`."""

# Each package has `recipe.MODEL`. They are imported on demand, as some need extras.
PACKAGES = {name: name.replace("-", "_") for name in NETWORKS} | {"cell-detector": "detector", "row-reader": "reader"}


@dataclass(frozen=True)
class Model:
    role: Role
    recipe: Callable[[Setup], Recipe]
    describe: Callable[[Design], ModelSpec] | None = None
    """Gives the spec of a new model from a whole design. The shipped models have one shape, and need none."""
    design: Design = field(default_factory=dict)
    """The options that it takes, with their defaults."""
    stages: tuple[str, ...] = ()
    """Those options that choose a stage of training, and so are not taken over from the starting model."""
    pretrained: Callable[[ModelSpec], nn.Module] = build_network
    """Gives a new network, with whatever parts of it come pretrained."""


class Start(NamedTuple):
    network: nn.Module
    spec: ModelSpec
    folder: Path | None
    """Of the model that gave the shape or the weights, if one did."""
    is_new: bool
    """Whether it has yet to see a plate."""


def model_named(name: str) -> Model:
    if name not in PACKAGES:
        raise ModelError(f"unknown model {name!r}: the known ones are {', '.join(PACKAGES)}")
    return resolve_name(f"platewise.training.{PACKAGES[name]}.recipe:MODEL")


def choose_start(role: Role, name: str | None, start: ModelName, design: Design, scratch: bool) -> Start:
    """The network that `--model`, `--from`, the model's own options and `--scratch` call for."""
    if name is not None:
        model = model_named(name)
        if model.role != role:
            raise OptionError(f"--model {name} is a {model.role}, not a {role}")
        if start is None and model.describe:
            spec = model.describe(_whole(model, name, design))
            return Start(build_network(spec) if scratch else model.pretrained(spec), spec, None, True)

    folder = locate_model(start, role)
    spec = ModelSpec.load(folder)
    if name not in (None, spec.network):
        raise OptionError(f"--from {start} is a {spec.network}, not a {name}")
    model = model_named(spec.network)
    inherited = {option: value for option, value in spec.design.items() if option not in model.stages}
    design = _whole(model, spec.network, inherited | dict(design))
    if model.describe:
        spec = replace(model.describe(design), alphabet=spec.alphabet)
    try:
        return Start(build_network(spec) if scratch else load_network(folder, spec)[0], spec, folder, scratch)
    except ModelError as error:
        changed = [f"--{option.replace('_', '-')}" for option in inherited if inherited[option] != design[option]]
        if changed and isinstance(error.__cause__, RuntimeError):
            raise OptionError(f"--from {start}: its weights do not fit another {' or '.join(changed)}") from error
        raise


def _whole(model: Model, name: str, design: Design) -> Design:
    for option in sorted(design.keys() - model.design.keys()):
        raise OptionError(f"--{option.replace('_', '-')} is not an option of the model {name}")
    return {**model.design, **design}
