"""From the name in a model folder to a network."""

from collections.abc import Callable

from torch import nn

from platewise.errors import ModelError
from platewise.networks.cell_detector import CellDetector
from platewise.networks.row_reader import RowReader
from platewise.reading.folders import ModelSpec

NETWORKS: dict[str, Callable[[ModelSpec], nn.Module]] = {
    "cell-detector": lambda spec: CellDetector(),
    "row-reader": lambda spec: RowReader(classes=len(spec.alphabet) + 1),
}


def build_network(spec: ModelSpec) -> nn.Module:
    """A network of the spec's shape, with random weights."""
    if spec.network not in NETWORKS:
        raise ModelError(f"unknown network {spec.network!r}: the known ones are {', '.join(NETWORKS)}")
    return NETWORKS[spec.network](spec)
