"""Square pictures tiled with small views, which hold several times as many plates as one view of that size."""

from dataclasses import dataclass, replace
from itertools import pairwise, product

import numpy as np

from platewise.training.detector.views import DetectorBatches, Framing, View, stacked
from platewise.training.recipe import Arrays

SMALLEST_TILE = 128  # pixels
WHOLE_SHARE = 0.1  # of the pictures; only these can show the largest plates


@dataclass(frozen=True)
class Mosaics:
    views: DetectorBatches
    side: int

    def __call__(self, rng: np.random.Generator) -> Arrays:
        return stacked([self._mosaic(rng) for _ in range(self.views.size)])

    def _mosaic(self, rng: np.random.Generator) -> View:
        most = self.side // SMALLEST_TILE
        counts = (1, 1) if most < 2 or rng.random() < WHOLE_SHARE else rng.integers(2, most + 1, 2)
        columns, rows = (pairwise(np.linspace(0, self.side, count + 1, dtype=int).tolist()) for count in counts)
        rgb, boxes, wanted = np.empty((self.side, self.side, 3), np.uint8), [], []
        for (x0, x1), (y0, y1) in product(columns, rows):
            framing = Framing((x1 - x0, y1 - y0), usual_long_side=self.side)
            [tile] = replace(self.views, size=1, framing=framing).views(rng)
            rgb[y0:y1, x0:x1] = tile.rgb
            boxes.append(tile.boxes + np.array([x0, y0, x0, y0], np.float32))
            wanted.append(tile.wanted)
        return View(rgb, np.concatenate(boxes), np.concatenate(wanted))
