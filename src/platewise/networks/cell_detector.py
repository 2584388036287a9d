"""The default detector: fully convolutional, with one score and one box for each 8 x 8 cell."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from platewise.networks.blocks import InvertedResidual, conv
from platewise.reading.folders import ModelSpec

CELL = 8


class Patches(nn.Conv2d):
    """The first layer. It sees `rgb / 64 - 1.8`, but scales its weights to that end, which is free once exported."""

    def forward(self, input: Tensor) -> Tensor:
        return F.conv2d(input, self.weight / 64, self.weight.sum((1, 2, 3)) * -1.8, self.stride)


class CellDetector(nn.Module):
    def __init__(self, neck: int = 48) -> None:
        super().__init__()
        self.to8 = nn.Sequential(
            Patches(3, 24, 4, 4, bias=False),
            nn.BatchNorm2d(24),
            nn.ReLU(),
            conv(24, 24, 3, groups=24),
            conv(24, 48, 3, 2),
            InvertedResidual(48, 48, 96),
            InvertedResidual(48, 48, 96),
        )
        self.to16 = nn.Sequential(
            InvertedResidual(48, 80, 96, 3, 2),
            InvertedResidual(80, 80, 160),
            InvertedResidual(80, 80, 160, 5),
            InvertedResidual(80, 80, 160),
        )
        self.to32 = nn.Sequential(
            InvertedResidual(80, 128, 240, 3, 2),
            InvertedResidual(128, 128, 384, 5),
            InvertedResidual(128, 128, 384, 5),
            InvertedResidual(128, 128, 256, 5),
        )
        self.from32 = conv(128, 80)
        self.from16 = nn.Sequential(InvertedResidual(80, 80, 160), conv(80, neck))
        last = nn.Conv2d(neck, 5, 1)
        # Start from "no plate here" and a small, wide box.
        last.bias = nn.Parameter(torch.tensor([-5.0, 0, 0, 1.5, 0.5]))
        self.head = nn.Sequential(
            InvertedResidual(neck, neck, 96), conv(neck, neck, 3, groups=neck), conv(neck, neck), last
        )

    def forward(self, rgb: Tensor) -> tuple[Tensor, Tensor]:
        """Take (N, 3, H, W) in 0..255, with sides divisible by 32.

        Return score logits (N, cells) and boxes (N, cells, 4) as x0, y0, x1, y1 in pixels; cells run row by row.
        """
        at8 = self.to8(rgb)
        at16 = self.to16(at8)
        at16 = self.from16(at16 + F.interpolate(self.from32(self.to32(at16)), scale_factor=2))
        maps = self.head(at8 + F.interpolate(at16, scale_factor=2)).float()
        return maps[:, 0].flatten(1), _boxes(maps[:, 1:3], maps[:, 3:]).flatten(2).transpose(1, 2)


def _boxes(offset: Tensor, log_size: Tensor) -> Tensor:
    rows, columns = (torch.arange(n, device=offset.device).float() * CELL + CELL / 2 for n in offset.shape[2:])
    half = log_size.clamp(-2, 5.5).exp() * (CELL / 2)
    centre = torch.stack(torch.meshgrid(rows, columns, indexing="ij")[::-1]) + offset * half
    return torch.cat([centre - half, centre + half], 1)


def build(spec: ModelSpec) -> CellDetector:
    return CellDetector()
