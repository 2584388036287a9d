"""What a network can say about how a model folder holds it."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from torch import Tensor, nn

from platewise.imaging.geometry import Size

Axes = dict[int, str]


@dataclass(frozen=True)
class Graph:
    """One ONNX file. Its input is `pixels`: uint8 RGB (N, H, W, 3)."""

    module: nn.Module
    """Takes those pixels as floats from 0 to 255 (N, 3, H, W), and returns one tensor for each of `outputs`."""
    size: Size
    """Width and height."""
    outputs: dict[str, Axes]
    """Their names, and for each the axes of varying length."""
    any_size: bool = False
    """Whether it takes other sizes too."""


@runtime_checkable
class HasGraphs(Protocol):
    """A network whose outputs are not those of the default detector or reader."""

    def graphs(self) -> dict[str, Graph]:
        """By file name. A network that runs only in PyTorch has none."""
        ...


@runtime_checkable
class Adapted(Protocol):
    """A network that is mostly a pretrained one, which its folder names and does not hold."""

    def adapted_state(self) -> dict[str, Tensor]:
        """The part of `state_dict()` to store."""
        ...
