"""The blocks of Xception and Inception-ResNet, with LeakyReLU for ReLU."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from platewise.networks.blocks import conv

LEAK = 0.1
INCEPTION_SCALE = 0.3  # Inception-ResNet damps what each block adds
LEAST_CHANNELS = 4


def scaled(channels: int, width: float) -> int:
    return max(1, round(channels * width / LEAST_CHANNELS)) * LEAST_CHANNELS


def leaky_conv(inputs: int, outputs: int, kernel: int | tuple[int, int] = 1, stride: int = 1) -> nn.Sequential:
    height, width = (kernel, kernel) if isinstance(kernel, int) else kernel
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, (height // 2, width // 2), bias=False),
        nn.BatchNorm2d(outputs),
        nn.LeakyReLU(LEAK, inplace=True),
    )


def separable(inputs: int, outputs: int) -> nn.Sequential:
    """Filter each channel alone, then mix the channels."""
    depthwise = nn.Conv2d(inputs, inputs, 3, padding=1, groups=inputs, bias=False)
    return nn.Sequential(depthwise, conv(inputs, outputs, relu=False))


class Xception(nn.Module):
    """Two separable convolutions beside a shortcut."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            separable(inputs, outputs), nn.LeakyReLU(LEAK, inplace=True), separable(outputs, outputs)
        )
        self.shortcut = nn.Identity() if inputs == outputs else conv(inputs, outputs, relu=False)

    def forward(self, features: Tensor) -> Tensor:
        return F.leaky_relu(self.shortcut(features) + self.body(features), LEAK, inplace=True)


class InceptionResNet(nn.Module):
    """Block B of Inception-ResNet v2: a 1x1 branch and a factored 7x7 one, mixed and added to the input."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        narrow = channels // 4
        self.near = leaky_conv(channels, narrow)
        self.far = nn.Sequential(
            leaky_conv(channels, narrow), leaky_conv(narrow, narrow, (1, 7)), leaky_conv(narrow, narrow, (7, 1))
        )
        self.mix = nn.Conv2d(2 * narrow, channels, 1)

    def forward(self, features: Tensor) -> Tensor:
        mixed = self.mix(torch.cat([self.near(features), self.far(features)], 1))
        return F.leaky_relu(features.add(mixed, alpha=INCEPTION_SCALE), LEAK, inplace=True)
