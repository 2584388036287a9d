"""MobileNetV2 without its classifier. The parameters are named as in timm, so that its checkpoints fit."""

import torch.nn.functional as F
from torch import Tensor, nn

STEM_CHANNELS, HEAD_CHANNELS, EXPANSION = 32, 1280, 6
FIRST_STAGE_CHANNELS = 16
STAGES = ((24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1))  # channels, units, stride
MIDDLE_STAGES, MIDDLE_CHANNELS, MIDDLE_STRIDE = 5, 96, 16


def _depthwise(channels: int, stride: int) -> nn.Conv2d:
    return nn.Conv2d(channels, channels, 3, stride, 1, groups=channels, bias=False)


def _pointwise(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 1, bias=False)


class Separable(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv_dw, self.bn1 = _depthwise(inputs, 1), nn.BatchNorm2d(inputs)
        self.conv_pw, self.bn2 = _pointwise(inputs, outputs), nn.BatchNorm2d(outputs)

    def forward(self, features: Tensor) -> Tensor:
        return self.bn2(self.conv_pw(_activated(self.bn1(self.conv_dw(features)))))


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__()
        hidden = inputs * EXPANSION
        self.conv_pw, self.bn1 = _pointwise(inputs, hidden), nn.BatchNorm2d(hidden)
        self.conv_dw, self.bn2 = _depthwise(hidden, stride), nn.BatchNorm2d(hidden)
        self.conv_pwl, self.bn3 = _pointwise(hidden, outputs), nn.BatchNorm2d(outputs)
        self.residual = inputs == outputs and stride == 1

    def forward(self, features: Tensor) -> Tensor:
        expanded = _activated(self.bn1(self.conv_pw(features)))
        projected = self.bn3(self.conv_pwl(_activated(self.bn2(self.conv_dw(expanded)))))
        return features + projected if self.residual else projected


class MobileNetV2(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv_stem, self.bn1 = nn.Conv2d(3, STEM_CHANNELS, 3, 2, 1, bias=False), nn.BatchNorm2d(STEM_CHANNELS)
        inputs = FIRST_STAGE_CHANNELS
        self.blocks = nn.Sequential(nn.Sequential(Separable(STEM_CHANNELS, inputs)))
        for channels, units, stride in STAGES:
            others = (Bottleneck(channels, channels) for _ in range(units - 1))
            self.blocks.append(nn.Sequential(Bottleneck(inputs, channels, stride), *others))
            inputs = channels
        self.conv_head, self.bn2 = _pointwise(inputs, HEAD_CHANNELS), nn.BatchNorm2d(HEAD_CHANNELS)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """The feature maps at a 16th and at a 32nd of the size of the normalised pictures."""
        middle = self.blocks[:MIDDLE_STAGES](_activated(self.bn1(self.conv_stem(pixels))))
        return middle, _activated(self.bn2(self.conv_head(self.blocks[MIDDLE_STAGES:](middle))))

    def stages(self) -> list[nn.Module]:
        return [nn.ModuleList([self.conv_stem, self.bn1]), *self.blocks, nn.ModuleList([self.conv_head, self.bn2])]


def _activated(features: Tensor) -> Tensor:
    return F.relu6(features, inplace=not features.requires_grad)  # with a gradient, working in place costs a copy
