"""From a model folder to a network."""

from pathlib import Path
from pkgutil import resolve_name

from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn

from platewise.errors import ModelError
from platewise.networks.storing import Adapted
from platewise.reading.folders import WEIGHTS_FILE, ModelSpec

# Each has a module of its name, with `build(spec)`. They are imported on demand, as some need extras.
NETWORKS = ("cell-detector", "row-reader", "separable-ctc", "morn-aster", "platerec", "yolo", "unet", "samlp")


def build_network(spec: ModelSpec) -> nn.Module:
    """A network of the spec's shape. What a model folder stores of it is random."""
    if spec.network not in NETWORKS:
        raise ModelError(f"unknown network {spec.network!r}: the known ones are {', '.join(NETWORKS)}")
    return resolve_name(f"platewise.networks.{spec.network.replace('-', '_')}:build")(spec)


def load_network(folder: Path, spec: ModelSpec | None = None) -> tuple[nn.Module, ModelSpec]:
    """The folder's network, in evaluation mode. `spec` stands in for the folder's own."""
    spec = spec or ModelSpec.load(folder)
    network = build_network(spec)
    try:
        weights = load_file(folder / WEIGHTS_FILE)
        if isinstance(network, Adapted):  # a later stage adapts more than the folder of the one before holds
            weights = network.state_dict() | weights
        network.load_state_dict(weights)
    except (OSError, SafetensorError, RuntimeError) as error:
        cause = " ".join(str(error).split("\n")[:2])[:300]
        raise ModelError(f"{folder / WEIGHTS_FILE}: not the weights of this {spec.network} ({cause})") from error
    return network.eval(), spec
