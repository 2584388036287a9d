"""Training the default detector."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor, nn

from platewise.errors import DataError, OptionError
from platewise.networks.cell_detector import CellDetector
from platewise.training.batches import as_pixels
from platewise.training.cutting import backgrounds, cut_plates
from platewise.training.detector.loss import detection_losses
from platewise.training.detector.scenes import load_scenes, photos_and_crops
from platewise.training.detector.validation import DetectorValidation
from platewise.training.detector.views import DetectorBatches
from platewise.training.models import Model
from platewise.training.options import Tuning
from platewise.training.pool import Pool
from platewise.training.recipe import Batch, Figures, Forward, Recipe, freeze_statistics
from platewise.training.setup import Setup

FINE_TUNING = Tuning(batch=8, learning_rate=1e-4, synthetic=0.4)
FROM_SCRATCH = Tuning(batch=16, learning_rate=2e-3, synthetic=0.27)
EMPTY_SCENE_WEIGHT = 0.6
NARROWEST_PASTED_PLATE = 70  # pixels; a narrower one would be a smudge when enlarged


class SceneRecipe(Recipe):
    """The data and validation of a network that gives a score logit and a box for each cell."""

    def __init__(self, setup: Setup, defaults: Tuning, stages: Sequence[nn.Module]) -> None:
        if setup.options.tuning.get("anchor"):
            raise OptionError("--anchor is for readers")
        self.network = setup.network
        self.tolerances = {"held_out_f1": 0.005, "synthetic_f1": 0.03}
        tuning = setup.tune(defaults)
        self._fixed_statistics = setup.freeze(stages, tuning)

        whole, crops = photos_and_crops(setup.train)
        scenes, held_out = load_scenes(whole, setup), load_scenes(photos_and_crops(setup.held_out)[0], setup)
        if not any(scene.labelled.any() for scene in scenes):
            raise DataError("no photo to learn from: the detector needs whole photos with boxes around their plates")
        plates = [
            plate
            for plate in cut_plates(crops, setup)
            if plate.label.box[2] - plate.label.box[0] >= NARROWEST_PASTED_PLATE
        ]
        setup.tell(
            "real photos", f"{len(scenes)} to learn from, {len(held_out)} held out, {len(plates)} crops to paste"
        )
        self.learning_rate, self.batches_per_epoch = tuning.learning_rate, len(scenes) / tuning.batch

        weights = [1.0 if scene.labelled.any() else EMPTY_SCENE_WEIGHT for scene in scenes]
        self.draw_batch = self.batches = DetectorBatches(
            Pool(scenes, [scene.source for scene in scenes], weights),
            Pool([plate.images[0] for plate in plates], [plate.source for plate in plates]),
            setup.generator(backgrounds(setup.train, setup)),
            tuning.batch,
            tuning.synthetic,
        )
        self._validation = DetectorValidation(held_out, self.batches, np.random.default_rng(setup.seed))

    def prepare(self) -> None:
        self.network.train()
        freeze_statistics(self._fixed_statistics)

    def validate(self, network: nn.Module) -> Figures:
        return self._validation(network)


class DetectorRecipe(SceneRecipe):
    def __init__(self, setup: Setup) -> None:
        network = setup.network
        assert isinstance(network, CellDetector)
        stages = network.to8, network.to16, network.to32
        super().__init__(setup, FROM_SCRATCH if setup.options.scratch else FINE_TUNING, stages)

    def losses(self, forward: Forward, batch: Batch, average: nn.Module) -> dict[str, Tensor]:
        logits, boxes = forward(as_pixels(batch["views"]))
        return detection_losses(logits, boxes, batch)


MODEL = Model("detector", DetectorRecipe)
