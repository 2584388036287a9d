"""The U-Net of PlateSegFL, after the paper's Tables 2 and 3."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from platewise.imaging.geometry import Size
from platewise.networks.storing import Graph
from platewise.reading.folders import ONNX_FILE, ModelSpec

CHANNELS = (16, 32, 64, 128, 256)
"""That each encoder block gives."""
DROPOUT = (0.1, 0.1, 0.2, 0.2, 0.3)
STRIDE = 2 ** (len(CHANNELS) - 1)
HEAD_CHANNELS = 3  # the paper's masks are colour pictures, so all three learn the same
FIRST_LOGIT = -3.0  # about a twentieth of the pixels show plates
PIXEL_MEAN, PIXEL_SPREAD = 114.0, 64.0


class UNet(nn.Module):
    """Takes pixels from 0 to 255 (N, 3, H, W), with sides that are multiples of 16, and gives logits of that shape."""

    def __init__(self, size: Size, width: float = 1.0) -> None:
        super().__init__()
        self.size = size
        channels = [max(1, round(count * width)) for count in CHANNELS]
        rates = [rate if width >= 1 else 0.0 for rate in DROPOUT]  # a narrowed network has no channel to spare
        self.encoder = nn.ModuleList(
            _encoder_block(inputs, outputs, rate, dropout_first=level == 1)
            for level, (inputs, outputs, rate) in enumerate(zip([3, *channels], channels, rates, strict=False))
        )
        self.decoder = nn.ModuleList([_DecoderBlock(channels[4], channels[3], rates[3], residual=False)])
        for level in (2, 1, 0):
            self.decoder.append(_DecoderBlock(2 * channels[level + 1], channels[level], rates[level], residual=True))
        self.head = nn.Conv2d(2 * channels[0], HEAD_CHANNELS, 1)
        assert self.head.bias is not None
        nn.init.constant_(self.head.bias, FIRST_LOGIT)

    def forward(self, pixels: Tensor) -> Tensor:
        features, skips = (pixels - PIXEL_MEAN) / PIXEL_SPREAD, []
        for block in self.encoder[:-1]:
            skips.append(block(features))
            features = F.max_pool2d(skips[-1], 2)
        features = self.encoder[-1](features)
        for block in self.decoder:
            features = block(features, skips.pop())
        return self.head(features)

    def graphs(self) -> dict[str, Graph]:
        return {ONNX_FILE: Graph(nn.Sequential(self, _AsMask()), self.size, {"mask": {0: "n"}})}


def as_mask(logits: Tensor) -> Tensor:
    """From the head's three channels to one probability (N, H, W)."""
    return logits.mean(1).sigmoid()


def build(spec: ModelSpec) -> UNet:
    return UNet(spec.input_size, spec.design.get("width", 1.0))


class _AsMask(nn.Module):
    def forward(self, logits: Tensor) -> Tensor:
        return as_mask(logits)


class _DecoderBlock(nn.Module):
    def __init__(self, inputs: int, skipped: int, rate: float, residual: bool) -> None:
        super().__init__()
        joined = 2 * skipped
        self.up = nn.ConvTranspose2d(inputs, skipped, 2, stride=2)
        first, second = _convolution(joined, joined), _convolution(joined, joined)
        if residual:
            layers = [first, nn.ReLU(True), nn.BatchNorm2d(joined), nn.Dropout(rate), second, nn.BatchNorm2d(joined)]
        else:
            layers = [first, nn.ReLU(True), second, nn.BatchNorm2d(joined), nn.Dropout(rate)]
        self.body, self.residual = nn.Sequential(*layers), residual

    def forward(self, features: Tensor, skip: Tensor) -> Tensor:
        joined = torch.cat([self.up(features), skip], 1)
        return joined + self.body(joined) if self.residual else self.body(joined)


def _encoder_block(inputs: int, outputs: int, rate: float, dropout_first: bool) -> nn.Sequential:
    ending = [nn.BatchNorm2d(outputs), nn.Dropout(rate)]
    return nn.Sequential(
        _convolution(inputs, 2 * outputs),
        nn.ReLU(True),
        _convolution(2 * outputs, outputs),
        nn.ReLU(True),
        *(reversed(ending) if dropout_first else ending),
    )


def _convolution(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, padding=1)
