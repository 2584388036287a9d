import math

import pytest
import torch

from platewise.errors import OptionError
from platewise.networks.registry import build_network
from platewise.networks.yolo import Yolo, decode
from platewise.training.models import choose_start
from platewise.training.yolo.loss import reaches
from platewise.training.yolo.recipe import MODEL


def test_the_default_has_the_papers_shapes():
    spec = MODEL.describe(MODEL.design)
    with torch.device("meta"):
        network = build_network(spec)
        maps = network.maps(torch.empty(1, 3, *spec.input_size))
    assert spec.input_size == (416, 416)
    assert [output.shape[1:] for output in maps] == [(13, 13, 5), (26, 26, 5), (52, 52, 5)]
    backbone = [layer for layer in network.stages.modules() if isinstance(layer, torch.nn.Conv2d)]
    assert len(backbone) == 52  # Darknet-53 without its classifier
    assert (backbone[0].out_channels, backbone[-1].out_channels) == (32, 1024)


def test_equations_2_to_5():
    output = torch.zeros(1, 13, 13, 5)
    output[0, 4, 9] = torch.tensor([1.0, -2.0, 0.5, -0.25, 3.0])
    x0, y0, x1, y1 = decode(output, 32, (100, 40))[0, 4, 9].tolist()
    assert (x0 + x1) / 2 / 32 == pytest.approx(1 / (1 + math.exp(-1)) + 9)
    assert (y0 + y1) / 2 / 32 == pytest.approx(1 / (1 + math.exp(2)) + 4)
    assert (x1 - x0, y1 - y0) == pytest.approx((100 * math.exp(0.5), 40 * math.exp(-0.25)), rel=1e-5)


@pytest.mark.parametrize("sides", [(8, 4), (30, 12), (50, 45), (100, 20), (400, 200)])
def test_a_plate_of_any_size_has_a_cell_that_can_box_it(sides):
    centre, half = torch.tensor([205.0, 130.0]), torch.tensor(sides) / 2
    reach = reaches(torch.cat([centre - half, centre + half])[None, None], 288, 416)[0, 0]
    network = Yolo(0.03).eval()
    for head in network.heads:
        torch.nn.init.zeros_(head.predict[-1].weight)
    with torch.no_grad():
        anchors = network(torch.zeros(1, 3, 288, 416))[1][0, reach == 1]
    assert len(anchors) in (1, 2)
    assert ((anchors[:, :2] + anchors[:, 2:]) / 2 - centre).abs().max() <= 16


def test_an_input_size_off_the_stride_is_refused():
    with pytest.raises(OptionError, match="multiple of 32"):
        choose_start("detector", "yolo", None, {"input_size": 400}, False)
