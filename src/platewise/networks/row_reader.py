"""The default reader: CTC over two rows of 32 columns, and the plate's four corners."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from platewise.networks.blocks import InvertedResidual, conv, standardise
from platewise.networks.growing import with_more_classes
from platewise.reading.folders import ModelSpec

ROWS, COLUMNS = 2, 32


class Gate(nn.Module):
    """Squeeze and excite: lets the whole crop say which colours are ink."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mlp = nn.Sequential(nn.Conv2d(width, width // 2, 1), nn.ReLU(), nn.Conv2d(width // 2, width, 1))

    def forward(self, features: Tensor) -> Tensor:
        return features * self.mlp(F.adaptive_avg_pool2d(features, 1)).sigmoid()


class Attention(nn.Module):
    """A pre-norm transformer block."""

    def __init__(self, width: int, heads: int = 4) -> None:
        super().__init__()
        self.heads = heads
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mlp = nn.Sequential(nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width))

    def forward(self, cells: Tensor) -> Tensor:
        width = self.out.in_features
        heads = self.qkv(self.norm1(cells)).reshape(-1, ROWS * COLUMNS, 3 * self.heads, width // self.heads)
        mixed = F.scaled_dot_product_attention(*heads.transpose(1, 2).split(self.heads, 1))
        cells = cells + self.out(mixed.transpose(1, 2).reshape(-1, ROWS * COLUMNS, width))
        return cells + self.mlp(self.norm2(cells))


class RowReader(nn.Module):
    def __init__(self, classes: int, width: int = 128) -> None:
        super().__init__()
        self.features = nn.Sequential(
            conv(3, 24, 3, 2),
            conv(24, 64, 3, 2),
            InvertedResidual(64, 64, 128),
            Gate(64),
            InvertedResidual(64, 64, 128),
            InvertedResidual(64, 64, 128),
            InvertedResidual(64, 96, 128, 3, (2, 1)),
            InvertedResidual(96, 96, 192),
            InvertedResidual(96, 96, 192, 5),
            InvertedResidual(96, 96, 192, 5),
            InvertedResidual(96, 96, 192),
        )
        self.to_rows = nn.Linear(96 * 6, ROWS * width)
        self.position = nn.Parameter(torch.randn(1, ROWS * COLUMNS, width) * 0.1)
        self.context = nn.Sequential(Attention(width), Attention(width), Attention(width), nn.LayerNorm(width))
        self.classes = nn.Linear(width, classes)
        self.corners = nn.Sequential(
            conv(96, 32, 3, (1, 2)), nn.Flatten(), nn.Linear(32 * 6 * 16, 64), nn.ReLU(), nn.Linear(64, 8)
        )

    def forward(self, rgb: Tensor) -> tuple[Tensor, Tensor]:
        """Take crops (N, 3, 48, 128) in 0..255.

        Return logits (N, 2, 32, classes), where a one-row plate fills the second row, and corners (N, 4, 2),
        clockwise from top left, with the crop spanning -1..1.
        """
        features = self.features(standardise(rgb))
        width = self.classes.in_features
        columns = self.to_rows(features.flatten(1, 2).transpose(1, 2)).reshape(-1, COLUMNS, ROWS, width)
        cells = self.context(columns.transpose(1, 2).reshape(-1, ROWS * COLUMNS, width) + self.position)
        logits = self.classes(cells).reshape(-1, ROWS, COLUMNS, self.classes.out_features)
        return logits, self.corners(features).reshape(-1, 4, 2)

    def grow(self, classes: int) -> None:
        self.classes = with_more_classes(self.classes, classes)


def build(spec: ModelSpec) -> RowReader:
    return RowReader(classes=len(spec.alphabet) + 1)
