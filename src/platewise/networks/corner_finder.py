"""The four-corner model of `separable-ctc`. It also tells whether the plate has two rows."""

import torch
from torch import Tensor, nn

from platewise.imaging.warping import place_in_crop
from platewise.networks.blocks import standardise
from platewise.networks.separable_blocks import LEAK, Xception, leaky_conv, scaled
from platewise.reading.corner_reader import CORNER_INPUT_SIZE, CORNER_MARGIN

STRIDE = 8
SHIFT_SCALE = 0.2  # corners lie close to their usual places


class CornerFinder(nn.Module):
    usual_corners: Tensor

    def __init__(self, width: float = 1) -> None:
        super().__init__()
        fine, middle, coarse, hidden = (scaled(channels, width) for channels in (32, 64, 96, 128))
        cells = (CORNER_INPUT_SIZE[0] // STRIDE) * (CORNER_INPUT_SIZE[1] // STRIDE)
        self.features = nn.Sequential(
            leaky_conv(3, fine, 3, 2),
            leaky_conv(fine, middle, 3, 2),
            Xception(middle, middle),
            leaky_conv(middle, coarse, 3, 2),
            Xception(coarse, coarse),
            nn.Flatten(),
            nn.Linear(coarse * cells, hidden),
            nn.LeakyReLU(LEAK),
        )
        self.shifts, self.rows = nn.Linear(hidden, 8), nn.Linear(hidden, 1)
        self.register_buffer("usual_corners", torch.from_numpy(place_in_crop((2, 2), CORNER_MARGIN)) - 1, False)

    def forward(self, rgb: Tensor) -> tuple[Tensor, Tensor]:
        """Take crops (N, 3, 32, 64) in 0..255.

        Return corners (N, 4, 2), clockwise from top left, with the crop spanning -1..1, and the logit (N, 1) of
        there being two rows.
        """
        features = self.features(standardise(rgb))
        return self.usual_corners + SHIFT_SCALE * self.shifts(features).reshape(-1, 4, 2), self.rows(features)
