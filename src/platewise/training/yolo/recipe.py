"""Training the anchor-based detector, on the default detector's scenes."""

from torch import Tensor, nn

from platewise.errors import OptionError
from platewise.networks.yolo import STRIDES, Yolo
from platewise.reading.folders import ModelSpec
from platewise.training.batches import as_pixels
from platewise.training.detector.recipe import SceneRecipe
from platewise.training.models import Design, Model
from platewise.training.options import Tuning
from platewise.training.recipe import Batch, Forward
from platewise.training.setup import Setup
from platewise.training.yolo.loss import anchor_losses
from platewise.training.yolo.mosaics import Mosaics

FINE_TUNING = Tuning(batch=4, learning_rate=1e-4, synthetic=0.4)
FROM_SCRATCH = Tuning(batch=4, learning_rate=3e-3, synthetic=0.2)
SMALLEST_INPUT = 64


class YoloRecipe(SceneRecipe):
    def __init__(self, setup: Setup) -> None:
        assert isinstance(setup.network, Yolo)
        super().__init__(setup, FROM_SCRATCH if setup.options.scratch else FINE_TUNING, list(setup.network.stages))
        self.draw_batch = Mosaics(self.batches, setup.spec.input_size[0])

    def losses(self, forward: Forward, batch: Batch, average: nn.Module) -> dict[str, Tensor]:
        logits, boxes = forward(as_pixels(batch["views"]))
        return anchor_losses(logits, boxes, batch)


def describe(design: Design) -> ModelSpec:
    side = design["input_size"]
    if side % STRIDES[0] or side < SMALLEST_INPUT:
        raise OptionError(f"--input-size {side}: yolo needs a multiple of {STRIDES[0]}, from {SMALLEST_INPUT}")
    return ModelSpec("detector", "anchors", "yolo", (side, side), design=dict(design))


MODEL = Model("detector", YoloRecipe, describe, {"width": 1.0, "input_size": 416})
