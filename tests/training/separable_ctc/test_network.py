import torch
from torch import nn

from platewise.networks.registry import build_network
from platewise.networks.separable_blocks import InceptionResNet, Xception
from platewise.training.separable_ctc.recipe import MODEL


def test_it_has_the_papers_shapes_and_parts():
    spec = MODEL.describe(MODEL.design)
    network = build_network(spec).eval()
    reader, lines = network.reader, torch.rand(2, 3, 32, 128) * 255
    assert spec.input_size == (128, 32)
    assert reader.features(lines).shape[2:] == (8, 32)
    assert reader(lines).shape == (2, 32, len(spec.alphabet) + 1)
    assert network.finder(torch.rand(2, 3, 32, 64))[0].shape == (2, 4, 2)
    assert network(lines)[0].shape == lines.shape

    kinds = {type(module) for module in reader.modules()}
    assert {Xception, InceptionResNet, nn.LeakyReLU} <= kinds and nn.ReLU not in kinds
    assert any(isinstance(module, nn.Conv2d) and module.groups == module.in_channels for module in reader.modules())
    assert reader.lstm.bidirectional
    assert not {*reader.parameters()} & {*network.finder.parameters()}


def test_width_scales_the_channels_and_not_the_feature_map():
    for width, channels in [(1, 128), (0.5, 64), (0.3, 40), (0.001, 4)]:
        reader = build_network(MODEL.describe({"width": width})).reader
        assert reader.features(torch.rand(1, 3, 32, 128)).shape == (1, channels, 8, 32)
