"""MORN, the multi-object rectification network: it moves each part of a crop by an offset of its own."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from platewise.networks.blocks import conv

CHANNELS = (64, 128, 64, 16)
GENTLENESS = 0.05  # without it, a few steps of training push the text out of the crop


class Morn(nn.Module):
    def __init__(self, channels: tuple[int, ...] = CHANNELS) -> None:
        super().__init__()
        first, second, third, fourth = channels
        last = nn.Conv2d(fourth, 2, 3, padding=1, bias=False)
        nn.init.zeros_(last.weight)  # it starts by moving nothing
        self.layers = nn.Sequential(
            nn.MaxPool2d(2),
            conv(1, first, 3),
            nn.MaxPool2d(2),
            conv(first, second, 3),
            nn.MaxPool2d(2),
            conv(second, third, 3),
            conv(third, fourth, 3),
            last,
            nn.MaxPool2d(2, stride=1),
        )

    def offsets(self, grey: Tensor) -> Tensor:
        """x and y (N, 2, 3, 11) for crops (N, 1, 32, 100), which span -1..1."""
        return (self.layers(grey) * GENTLENESS).tanh()

    def forward(self, grey: Tensor) -> Tensor:
        height, width = map(int, grey.shape[2:])
        offsets = F.interpolate(self.offsets(grey).float(), (height, width), mode="bilinear", align_corners=True)
        across, down = (torch.linspace(-1, 1, length, device=grey.device) for length in (width, height))
        grid = torch.stack(torch.meshgrid(across, down, indexing="xy"), 2)
        return F.grid_sample(grey, grid + offsets.permute(0, 2, 3, 1), padding_mode="border", align_corners=True)
