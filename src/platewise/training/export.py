"""From a PyTorch network to a model folder."""

import copy
import io
import warnings
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save
from torch import Tensor, nn

from platewise.errors import ModelError
from platewise.networks.storing import Adapted, Graph, HasGraphs
from platewise.reading.folders import ONNX_FILE, WEIGHTS_FILE, ModelSpec
from platewise.reading.runtime import open_session

OPSET = 17
_USUAL_OUTPUTS = {
    "detector": {"scores": {0: "n", 1: "cells"}, "boxes": {0: "n", 1: "cells"}},
    "reader": {"probabilities": {0: "n"}, "corners": {0: "n"}},
}


class Deployed(nn.Module):
    """A graph as its ONNX file runs it: uint8 RGB (N, H, W, 3) in, so callers convert nothing."""

    def __init__(self, graph: Graph) -> None:
        super().__init__()
        self.module = copy.deepcopy(graph.module).cpu().float()
        self.eval()

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        outputs = self.module(pixels.permute(0, 3, 1, 2).float())
        return (outputs,) if isinstance(outputs, Tensor) else tuple(outputs)


class _Activated(nn.Module):
    """Turns the logits of a network that gives (logits, places) into probabilities."""

    def __init__(self, network: nn.Module, role: str) -> None:
        super().__init__()
        self.network, self.role = network, role

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        logits, places = self.network(pixels)
        return logits.sigmoid() if self.role == "detector" else logits.softmax(-1), places


def graphs_of(network: nn.Module, spec: ModelSpec) -> dict[str, Graph]:
    if isinstance(network, HasGraphs):
        return network.graphs()
    outputs = _USUAL_OUTPUTS[spec.role]
    return {ONNX_FILE: Graph(_Activated(network, spec.role), spec.input_size, outputs, spec.role == "detector")}


def save_model(folder: Path, network: nn.Module, spec: ModelSpec, graph: bytes | None = None) -> None:
    """Write a folder that `--detector` or `--reader` loads, by default with float ONNX. The card is the caller's."""
    files = {ONNX_FILE: graph} if graph else {name: to_onnx(each) for name, each in graphs_of(network, spec).items()}
    state = network.adapted_state() if isinstance(network, Adapted) else network.state_dict()
    files[WEIGHTS_FILE] = save({name: tensor.detach().cpu().contiguous() for name, tensor in state.items()})
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    spec.save(folder)


def to_onnx(graph: Graph) -> bytes:
    """Export in float, and check the result against PyTorch on a batch of another size."""
    deployed, file, (width, height) = Deployed(graph), io.BytesIO(), graph.size
    pixel_axes = {0: "n", 1: "height", 2: "width"} if graph.any_size else {0: "n"}
    with warnings.catch_warnings():
        # The newer exporter needs onnxscript, and writes the paths of source files into the graph.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            deployed,
            (torch.zeros(1, height, width, 3, dtype=torch.uint8),),
            file,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=OPSET,
            input_names=["pixels"],
            output_names=list(graph.outputs),
            dynamic_axes={"pixels": pixel_axes, **graph.outputs},
        )
    shape = (2, 96, 160, 3) if graph.any_size else (2, height, width, 3)
    pixels = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    with torch.no_grad():
        expected = deployed(torch.from_numpy(pixels))
    found = open_session(file.getvalue(), threads=1).run(None, {"pixels": pixels})
    for name, ours, theirs in zip(graph.outputs, found, expected, strict=True):
        if not np.allclose(ours, theirs.numpy(), rtol=1e-2, atol=1e-2):
            raise ModelError(f"the ONNX export of this network differs from PyTorch in its {name}")
    return file.getvalue()
