"""Between PyTorch networks and model folders."""

import copy
import io
import warnings
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from platewise.errors import ModelError
from platewise.networks.registry import build_network
from platewise.reading.folders import ONNX_FILE, WEIGHTS_FILE, ModelSpec
from platewise.reading.runtime import open_session

OPSET = 17
_AXES = {
    "detector": {
        "pixels": {0: "n", 1: "height", 2: "width"},
        "scores": {0: "n", 1: "cells"},
        "boxes": {0: "n", 1: "cells"},
    },
    "reader": {"pixels": {0: "n"}, "probabilities": {0: "n"}, "corners": {0: "n"}},
}


class Deployed(nn.Module):
    """A network as its ONNX file runs it: uint8 RGB (N, H, W, 3) in, probabilities out, so callers convert nothing."""

    def __init__(self, network: nn.Module, spec: ModelSpec) -> None:
        super().__init__()
        self.network, self.role = copy.deepcopy(network).cpu().float(), spec.role
        self.eval()

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        logits, places = self.network(pixels.permute(0, 3, 1, 2).float())
        return logits.sigmoid() if self.role == "detector" else logits.softmax(-1), places


def load_network(folder: Path) -> tuple[nn.Module, ModelSpec]:
    """The folder's network, in evaluation mode."""
    spec = ModelSpec.load(folder)
    network = build_network(spec)
    try:
        network.load_state_dict(load_file(folder / WEIGHTS_FILE))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise ModelError(f"{folder / WEIGHTS_FILE}: not the weights of a {spec.network} ({error})") from error
    return network.eval(), spec


def save_model(folder: Path, network: nn.Module, spec: ModelSpec, graph: bytes | None = None) -> None:
    """Write a folder that `--detector` or `--reader` loads, by default with float ONNX. The card is the caller's."""
    graph = graph or to_onnx(network, spec)
    weights = {name: tensor.detach().cpu().contiguous() for name, tensor in network.state_dict().items()}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / WEIGHTS_FILE).write_bytes(save(weights))
    (folder / ONNX_FILE).write_bytes(graph)
    spec.save(folder)


def to_onnx(network: nn.Module, spec: ModelSpec) -> bytes:
    """Export in float, and check the result against PyTorch on a batch of another size."""
    deployed, axes, graph = Deployed(network, spec), _AXES[spec.role], io.BytesIO()
    width, height = spec.input_size
    with warnings.catch_warnings():
        # The newer exporter needs onnxscript, and writes the paths of source files into the graph.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            deployed,
            (torch.zeros(1, height, width, 3, dtype=torch.uint8),),
            graph,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=OPSET,
            input_names=["pixels"],
            output_names=list(axes)[1:],
            dynamic_axes=axes,
        )
    shape = (2, 96, 160, 3) if spec.role == "detector" else (2, height, width, 3)
    pixels = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    with torch.no_grad():
        expected = deployed(torch.from_numpy(pixels))
    found = open_session(graph.getvalue(), threads=1).run(None, {"pixels": pixels})
    for name, ours, theirs in zip(list(axes)[1:], found, expected, strict=True):
        if not np.allclose(ours, theirs.numpy(), rtol=1e-2, atol=1e-2):
            raise ModelError(f"the ONNX export of this {spec.network} differs from PyTorch in its {name}")
    return graph.getvalue()
