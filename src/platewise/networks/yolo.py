"""The anchor-based detector of Usama et al.: Darknet-53, and one anchor box in each cell of three maps."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from platewise.networks.blocks import conv
from platewise.reading.folders import ModelSpec

STRIDES = (32, 16, 8)
ANCHORS = ((160, 64), (64, 26), (26, 11))  # width and height in pixels, for each stride
STAGES = ((64, 1), (128, 2), (256, 8), (512, 8), (1024, 4))  # channels and residual blocks; each halves the sides
STEM_CHANNELS, CHANNEL_STEP = 32, 8
LEAK = 0.1
FEATURES = 5  # tx, ty, tw, th, to
FIRST_LOGIT = -5.0  # "no plate here"
LARGEST_LOG_FACTOR = 4.0  # on an anchor, so that a stray step cannot overflow


def _leaky(inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> nn.Sequential:
    return conv(inputs, outputs, kernel, stride, relu=False).append(nn.LeakyReLU(LEAK, inplace=True))


def _rounded(channels: float) -> int:
    """To what fills a CPU's vector registers."""
    return CHANNEL_STEP * max(1, round(channels / CHANNEL_STEP))


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        half = _rounded(channels / 2)
        self.body = nn.Sequential(_leaky(channels, half), _leaky(half, channels, 3))
        nn.init.constant_(self.get_parameter("body.1.1.weight"), 0.1)  # a network that starts shallow learns sooner

    def forward(self, features: Tensor) -> Tensor:
        return features + self.body(features)


class Head(nn.Module):
    """Gives one output map, and the features that the next finer head builds on."""

    def __init__(self, channels: int, coarser: int | None) -> None:
        super().__init__()
        self.half_channels = half = _rounded(channels / 2)
        passed = _rounded(coarser / 2) if coarser else 0
        self.narrow = _leaky(coarser, passed) if coarser else nn.Identity()
        self.mix = nn.Sequential(
            _leaky(channels + passed, half),
            _leaky(half, channels, 3),
            _leaky(channels, half),
            _leaky(half, channels, 3),
            _leaky(channels, half),
        )
        last = nn.Conv2d(channels, FEATURES, 1)
        last.bias = nn.Parameter(torch.tensor([0, 0, 0, 0, FIRST_LOGIT]))
        self.predict = nn.Sequential(_leaky(half, channels, 3), last)

    def forward(self, skipped: Tensor, coarser: Tensor | None) -> tuple[Tensor, Tensor]:
        if coarser is not None:
            skipped = torch.cat([skipped, F.interpolate(self.narrow(coarser), scale_factor=2)], 1)
        features = self.mix(skipped)
        return self.predict(features).float().permute(0, 2, 3, 1), features


class Yolo(nn.Module):
    def __init__(self, width: float = 1.0) -> None:
        super().__init__()
        channels = [_rounded(STEM_CHANNELS * width)]
        self.stages = nn.ModuleList([_leaky(3, channels[0], 3)])
        for full, blocks in STAGES:
            own = _rounded(full * width)
            self.stages.append(nn.Sequential(_leaky(channels[-1], own, 3, 2), *(Residual(own) for _ in range(blocks))))
            channels.append(own)
        self.heads, coarser = nn.ModuleList(), None
        for _ in STRIDES:
            self.heads.append(head := Head(channels.pop(), coarser))
            coarser = head.half_channels

    def maps(self, rgb: Tensor) -> list[Tensor]:
        """Equation 1: for each stride a map (N, rows, columns, 5). At 416 px the first has 13 x 13 cells."""
        skipped = [rgb / 127.5 - 1]
        for stage in self.stages:
            skipped.append(stage(skipped[-1]))
        maps, features = [], None
        for head in self.heads:
            output, features = head(skipped.pop(), features)
            maps.append(output)
        return maps

    def forward(self, rgb: Tensor) -> tuple[Tensor, Tensor]:
        """Take (N, 3, H, W) in 0..255, with sides divisible by 32.

        Return score logits (N, cells) and boxes (N, cells, 4) as x0, y0, x1, y1 in pixels; map by map, row by row.
        """
        maps = self.maps(rgb)
        boxes = [decode(*each).flatten(1, 2) for each in zip(maps, STRIDES, ANCHORS, strict=True)]
        return torch.cat([output[..., 4].flatten(1) for output in maps], 1), torch.cat(boxes, 1)


def decode(output: Tensor, stride: int, anchor: tuple[int, int]) -> Tensor:
    """Equations 2 to 5: from a map (N, rows, columns, 5) to its boxes in pixels."""
    rows, columns = output.shape[1:3]
    centre = (output[..., :2].sigmoid() + cell_offsets(rows, columns, output.device)) * stride
    sides = output.new_tensor(anchor) * output[..., 2:4].clamp(-LARGEST_LOG_FACTOR, LARGEST_LOG_FACTOR).exp()
    return torch.cat([centre - sides / 2, centre + sides / 2], -1)


def cell_offsets(rows: int, columns: int, device: torch.device) -> Tensor:
    """Each cell's (cx, cy), of shape (rows, columns, 2)."""
    ys, xs = torch.meshgrid(torch.arange(rows, device=device), torch.arange(columns, device=device), indexing="ij")
    return torch.stack([xs, ys], -1).float()


def build(spec: ModelSpec) -> Yolo:
    return Yolo(spec.design["width"])
