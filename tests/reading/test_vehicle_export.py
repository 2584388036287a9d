import json
import re
import sys

import numpy as np
import pytest

from platewise import ModelError
from platewise.reading import vehicle_export
from platewise.reading.runtime import open_session
from platewise.reading.vehicle_finder import CocoVehicles

torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
safetensors = pytest.importorskip("safetensors.torch")

DEPTHS = [1, 1, 1, 1]


def as_timm_names_it(name):
    name = name.replace("embedder.embedder.convolution", "conv1").replace("embedder.embedder.normalization", "bn1")
    name = name.replace("shortcut.convolution", "downsample.0").replace("shortcut.normalization", "downsample.1")
    name = re.sub(r"encoder\.stages\.(\d)\.layers", lambda found: f"layer{int(found[1]) + 1}", name)
    name = re.sub(r"layer\.(\d)\.convolution", lambda found: f"conv{int(found[1]) + 1}", name)
    return re.sub(r"layer\.(\d)\.normalization", lambda found: f"bn{int(found[1]) + 1}", name)


@pytest.fixture
def detr(tmp_path, monkeypatch):
    """A small random DETR, saved as the original is: with a backbone of timm, and no ONNX."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setitem(vehicle_export._RESNET_DEPTHS, "resnet50", DEPTHS)
    shape = {"d_model": 16, "encoder_layers": 1, "decoder_layers": 1, "num_queries": 3, "id2label": {0: "car"}}
    backbone = transformers.ResNetConfig(depths=DEPTHS, out_indices=[1, 2, 3, 4])
    torch.manual_seed(0)
    network = transformers.DetrForObjectDetection(transformers.DetrConfig(backbone_config=backbone, **shape)).eval()
    network.save_pretrained(tmp_path)
    weights = safetensors.load_file(tmp_path / "model.safetensors")
    safetensors.save_file({as_timm_names_it(name): weights[name] for name in weights}, tmp_path / "model.safetensors")
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "detr", "backbone": "resnet50", **shape}))
    (tmp_path / "preprocessor_config.json").write_text("{}")
    return network


def test_a_model_is_converted_once_and_then_needs_no_pytorch(detr, tmp_path, monkeypatch):
    with monkeypatch.context() as bare:
        bare.setitem(sys.modules, "transformers", None)
        with pytest.raises(ModelError, match=r"needs transformers: pip install '.\[vehicles\]'"):
            CocoVehicles(tmp_path, 1)

    graph = vehicle_export.converted(tmp_path / "model.safetensors", None)
    pixels = np.random.default_rng(0).normal(size=(1, 3, 70, 100)).astype(np.float32)
    with torch.no_grad():
        expected = detr(torch.from_numpy(pixels))
    logits, boxes = open_session(graph, 1).run(None, {"pixel_values": pixels})
    assert np.allclose(logits, expected.logits, atol=1e-4) and np.allclose(boxes, expected.pred_boxes, atol=1e-4)

    monkeypatch.setitem(sys.modules, "transformers", None)
    CocoVehicles(tmp_path, 1)
