"""platerec: an ImageNet MobileNetV2, and a GPT decoder that spells the plate."""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from platewise.imaging.geometry import Size
from platewise.networks.blocks import standardise
from platewise.networks.gpt import HEAD_WIDTH, POSITION_SPREAD, Gpt
from platewise.networks.growing import with_more_classes
from platewise.networks.mobilenet import HEAD_CHANNELS, MIDDLE_CHANNELS, MIDDLE_STAGES, MIDDLE_STRIDE, MobileNetV2
from platewise.networks.sequences import Decoder, SequenceNetwork, Spelling
from platewise.reading.folders import ModelSpec

DECODER_WIDTH = 128
ROWS, PLACES_IN_A_COLUMN = 2, 2  # a column of the feature map can be wider than a character


class Platerec(SequenceNetwork):
    def __init__(self, classes: int, size: Size, width: float = 1) -> None:
        super().__init__()
        channels = HEAD_WIDTH * max(2, round(DECODER_WIDTH * width / HEAD_WIDTH))
        across, down = (math.ceil(side / MIDDLE_STRIDE) for side in size)
        self.size, self.columns, self.channels = size, across * PLACES_IN_A_COLUMN, channels
        self.encoder = MobileNetV2()
        self.pooled = nn.Sequential(nn.LayerNorm(HEAD_CHANNELS), nn.Linear(HEAD_CHANNELS, channels))
        self.from_middle = nn.Linear(MIDDLE_CHANNELS * down, PLACES_IN_A_COLUMN * ROWS * channels)
        self.from_top = nn.Linear(HEAD_CHANNELS, ROWS * channels)
        self.position = nn.Parameter(torch.randn(1, ROWS * self.columns, channels) * POSITION_SPREAD)
        self.norm = nn.LayerNorm(channels)
        self.decoder = Gpt(classes, channels)
        self.place_classes = nn.Linear(channels, classes)

    def forward(self, rgb: Tensor, previous: Sequence[Tensor]) -> tuple[list[Spelling], Tensor]:
        memory = self.encode(rgb)
        spelling = self.decoder(memory, *previous)
        by_place = self.place_classes(memory[:, 1:]).unflatten(1, (ROWS, self.columns))
        return [spelling._replace(attention=spelling.attention[..., 1:])], by_place

    def encode(self, rgb: Tensor) -> Tensor:
        """The pooled vector, and then two rows of places, each made of the features around it."""
        middle, top = self.encoder(standardise(rgb))
        fine = self.from_middle(middle.flatten(1, 2).transpose(1, 2)).reshape(-1, self.columns, ROWS * self.channels)
        coarse = F.interpolate(self.from_top(top.mean(2).transpose(1, 2)).transpose(1, 2), self.columns)
        by_column = (fine + coarse.transpose(1, 2)).reshape(-1, self.columns, ROWS, self.channels)
        places = self.norm(by_column.transpose(1, 2).flatten(1, 2)) + self.position
        return torch.cat([self.pooled(top.mean((2, 3)))[:, None], places], 1)

    def directions(self) -> list[Decoder]:
        return [self.decoder]

    def stages(self) -> list[nn.Module]:
        return self.encoder.stages()

    def plain_parts(self) -> list[nn.Module]:
        # On a CPU, Muon would spend as long on the last stages' large matrices as the whole batch takes.
        large = [*self.stages()[1 + MIDDLE_STAGES :], self.pooled, self.from_top]
        return [self.decoder.embedding, self.decoder.classes, self.place_classes, *large]

    def grow(self, classes: int) -> None:
        self.place_classes = with_more_classes(self.place_classes, classes)
        self.decoder.grow(classes)


def build(spec: ModelSpec) -> Platerec:
    return Platerec(len(spec.alphabet) + 1, spec.input_size, spec.design["width"])
