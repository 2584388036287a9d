"""An int8 ONNX graph, with activation ranges taken from sample pictures, and checked against PyTorch on others."""

import tempfile
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from torch import nn

from platewise.datasets import synth
from platewise.errors import DataError, ModelError, OptionError
from platewise.imaging.decoding import load_rgb
from platewise.imaging.geometry import Image, box_to_quad, iou
from platewise.imaging.warping import resize, straighten
from platewise.networks.storing import HasGraphs
from platewise.reading.folders import ONNX_FILE, ModelSpec
from platewise.reading.pipeline import Pipeline
from platewise.reading.runtime import open_session
from platewise.text import ctc
from platewise.text.alphabet import Alphabet
from platewise.training.export import Deployed, graphs_of, to_onnx

SAMPLES = {"detector": 96, "reader": 256}
LEAST_SAMPLES = 16
LEAST_AGREEMENT = 0.9
_THIN_FILTER = [3, 3, 3]  # 3 x 3 over the three colours, which is faster in float
_LEGIBLE = 0.5
_SAME_BOX_IOU, _SAME_SCORE_GAP = 0.7, 0.15


def to_int8_onnx(network: nn.Module, spec: ModelSpec, photos: Sequence[str] = ()) -> tuple[bytes, float]:
    """The graph, and the share of unseen samples on which it gives PyTorch's answer. Without photos, it draws some."""
    if isinstance(network, HasGraphs):
        raise OptionError(f"--int8 is for the default models' shapes, and this is a {spec.network}")
    samples = list(islice(_from_photos(photos, spec) if photos else _drawn(spec), SAMPLES[spec.role]))
    if len(samples) < LEAST_SAMPLES:
        raise DataError(f"int8 needs {LEAST_SAMPLES} photos with plates or more, and found {len(samples)}")
    exact = graphs_of(network, spec)[ONNX_FILE]
    graph = _quantise(to_onnx(exact), samples[::2])
    agreement = _agreement(graph, Deployed(exact), spec, samples[1::2])
    if agreement < LEAST_AGREEMENT:
        raise ModelError(f"in int8, this {spec.role} gives its own answer on only {agreement:.0%} of the samples")
    return graph, agreement


class _Feed(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, samples: Sequence[Image]) -> None:
        self._feeds = ({"pixels": sample[None]} for sample in samples)

    def get_next(self) -> dict[str, Image] | None:
        return next(self._feeds, None)


def _quantise(graph: bytes, samples: Sequence[Image]) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        source, target = Path(scratch, "float.onnx"), Path(scratch, "int8.onnx")
        quantization.quant_pre_process(onnx.load_from_string(graph), source, skip_symbolic_shape=True)
        quantization.quantize_static(
            source,
            target,
            _Feed(samples),
            per_channel=True,
            reduce_range=True,  # on x86 without VNNI, sums of 8-bit weights overflow
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_quantize=_worth_quantising(onnx.load(source).graph),
            extra_options={"OpTypesToExcludeOutputQuantization": ["MatMul"]},
        )
        model = onnx.load(target)
    _take_pixels_as_they_are(model.graph)
    return model.SerializeToString()


def _worth_quantising(graph: onnx.GraphProto) -> list[str]:
    """Convolutions, what joins them, and linear layers. Attention, and the sums that make boxes, need float."""
    weights = {weight.name: weight for weight in graph.initializer}
    inside: set[str] = set()
    names = []
    for node in graph.node:
        if node.op_type == "Conv" and list(weights[node.input[1]].dims[1:]) == _THIN_FILTER:
            continue
        if node.op_type == "Conv" or (node.op_type in ("Relu", "Add", "Resize") and node.input[0] in inside):
            inside.update(node.output)
            names.append(node.name)
        elif node.op_type == "MatMul" and node.input[1] in weights:
            names.append(node.name)
    return names


def _take_pixels_as_they_are(graph: onnx.GraphProto) -> None:
    """Pixels are 8-bit already: spare them the way to float and back."""
    weights = {weight.name: weight for weight in graph.initializer}
    cast = next(node for node in graph.node if node.op_type == "Cast")
    for node in graph.node:
        if node.op_type == "QuantizeLinear" and node.input[0] == cast.output[0]:
            if onnx.numpy_helper.to_array(weights[node.input[1]]) == 1:
                node.CopyFrom(onnx.helper.make_node("Identity", cast.input, node.output))
                graph.node.remove(cast)
            return


def _agreement(graph: bytes, deployed: Deployed, spec: ModelSpec, samples: Sequence[Image]) -> float:
    session, same = open_session(graph, threads=1), []
    for sample in samples:
        with torch.no_grad():
            expected, expected_places = (output[0].numpy() for output in deployed(torch.tensor(sample[None])))
        found, places = (output[0] for output in session.run(None, {"pixels": sample[None]}))
        if spec.role == "reader":
            wanted, read = (ctc.decode(each, Alphabet(spec.alphabet))[0] for each in (expected, found))
            if wanted.probability >= _LEGIBLE:  # a guess changes with any noise
                same.append(read.text == wanted.text)
        else:
            cell = expected.argmax()
            is_same_box = bool(iou(places[cell], expected_places[cell]) > _SAME_BOX_IOU)
            same.append(is_same_box and abs(found[cell] - expected[cell]) < _SAME_SCORE_GAP)
    return sum(same) / max(len(same), 1)


def _from_photos(photos: Sequence[str], spec: ModelSpec) -> Iterator[Image]:
    finder = Pipeline()
    for rgb in map(load_rgb, photos):
        if spec.role == "detector":
            yield resize(rgb, spec.input_size)
        else:
            for plate in finder.detect(rgb):
                yield straighten(rgb, box_to_quad(plate.box), spec.input_size, spec.margin)


def _drawn(spec: ModelSpec) -> Iterator[Image]:
    rng, generator = np.random.default_rng(0), synth.PlateGenerator()
    while True:
        plate = generator.draw(rng)
        x, y = spec.margin if spec.role == "reader" else rng.uniform(1, 4) * np.array([1, plate.aspect * 0.6])
        corners = synth.frame(synth.pose(plate.aspect, rng, 0.3), spec.input_size, (x, y, x, y))
        yield synth.photograph_scene(synth.paste(plate, corners, synth.backdrop((), spec.input_size, rng)), rng, 0.5)
