"""Layers that the default detector and reader share."""

import torch.nn.functional as F
from torch import Tensor, nn

Stride = int | tuple[int, int]

NOISE_FLOOR = 4  # grey levels: keeps a blank crop from turning into noise


def standardise(rgb: Tensor) -> Tensor:
    """Give each crop (N, channels, H, W) the same mean colour and contrast."""
    centred = rgb - rgb.mean((2, 3), keepdim=True)
    return centred / ((centred * centred).mean((1, 2, 3), keepdim=True).sqrt() + NOISE_FLOOR)


class Conv(nn.Conv2d):
    def forward(self, input: Tensor) -> Tensor:
        if self.training and input.is_cuda and self.stride == (2, 1):
            # The same result; cuDNN has no fast kernel for this stride.
            return F.conv2d(input, self.weight, None, 1, self.padding, 1, self.groups)[:, :, ::2]
        return super().forward(input)


def conv(
    inputs: int, outputs: int, kernel: int = 1, stride: Stride = 1, groups: int = 1, *, relu: bool = True
) -> nn.Sequential:
    """Convolution, batch norm and, unless told otherwise, ReLU."""
    layers = nn.Sequential(
        Conv(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False), nn.BatchNorm2d(outputs)
    )
    return layers.append(nn.ReLU(inplace=True)) if relu else layers


class InvertedResidual(nn.Module):
    """Expand, filter each channel alone, project."""

    def __init__(self, inputs: int, outputs: int, hidden: int, kernel: int = 3, stride: Stride = 1) -> None:
        super().__init__()
        self.body = nn.Sequential(
            conv(inputs, hidden), conv(hidden, hidden, kernel, stride, hidden), conv(hidden, outputs, relu=False)
        )
        self.residual = inputs == outputs and stride == 1

    def forward(self, features: Tensor) -> Tensor:
        return features + self.body(features) if self.residual else self.body(features)
