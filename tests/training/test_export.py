import numpy as np
import pytest
import torch

from platewise import ModelError, Pipeline
from platewise.cli import main
from platewise.imaging.warping import resize
from platewise.networks.registry import load_network
from platewise.reading.folders import ONNX_FILE, SHIPPED
from platewise.reading.runtime import open_session
from platewise.training import export
from tests.sample import CAR, TEXT, car, plate


@pytest.mark.parametrize(("role", "rgb"), [("detector", car()), ("reader", plate(8))], ids=["detector", "reader"])
def test_the_shipped_onnx_is_the_shipped_weights(role, rgb):
    network, spec = load_network(SHIPPED / role)
    pixels = resize(rgb, spec.input_size)[None]
    with torch.no_grad():
        expected = export.Deployed(export.graphs_of(network, spec)["model.onnx"])(torch.tensor(pixels))
    for ours, theirs in zip(
        open_session(SHIPPED / role / ONNX_FILE, 1).run(None, {"pixels": pixels}), expected, strict=True
    ):
        assert np.allclose(ours, theirs, rtol=1e-3, atol=1e-2)


@pytest.mark.parametrize("role", ["detector", "reader"])
def test_int8_is_smaller_and_reads_the_same(role, tmp_path):
    assert main(["export", role, "--int8", "--out", str(tmp_path)]) == 0
    assert (tmp_path / ONNX_FILE).stat().st_size < 0.9 * (SHIPPED / role / ONNX_FILE).stat().st_size
    assert Pipeline(**{role: tmp_path}).read(CAR)[0].text == TEXT


def test_an_export_that_differs_is_refused():
    network, spec = load_network(SHIPPED / "reader")
    network.corners.register_forward_hook(lambda module, inputs, corners: corners + float(torch.jit.is_tracing()))
    with pytest.raises(ModelError, match="differs from PyTorch in its corners"):
        export.to_onnx(export.graphs_of(network, spec)["model.onnx"])


def test_export_overwrites_nothing(tmp_path):
    (tmp_path / "README.md").write_text("mine")
    assert main(["export", "reader", "--out", str(tmp_path)]) == 2
    assert (tmp_path / "README.md").read_text() == "mine"


def test_a_grown_reader_reads_as_before():
    network, spec = load_network(SHIPPED / "reader")
    pixels = torch.tensor(resize(plate(8), spec.input_size)).permute(2, 0, 1)[None].float()
    before = network(pixels)[0].argmax(3)
    network.grow(len(spec.alphabet) + 20)
    after = network(pixels)[0]
    assert after.shape[3] == len(spec.alphabet) + 20
    assert torch.equal(after.argmax(3), before)
