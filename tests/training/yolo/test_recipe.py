import json
import shutil

import numpy as np
import pytest
import torch

from platewise import Pipeline
from platewise.datasets.synth import PlateGenerator, backdrop, paste
from platewise.imaging.geometry import box_to_quad
from platewise.imaging.warping import resize
from platewise.networks.registry import build_network, load_network
from platewise.reading.folders import ONNX_FILE, SHIPPED
from platewise.reading.runtime import Network
from platewise.training.batches import as_pixels
from platewise.training.detector.loss import overlaps
from platewise.training.detector.views import View, stacked
from platewise.training.export import save_model
from platewise.training.loop import LoopSettings, fit
from platewise.training.options import RecipeOptions
from platewise.training.recipe import Recipe
from platewise.training.schedule import Budget
from platewise.training.setup import Setup
from platewise.training.yolo.recipe import YoloRecipe, describe
from tests.sample import BOX, CAR, overlap
from tests.training.made import samples_in

SIZE = (96, 64)
BOXES = [(4, 6, 30, 17), (60, 44, 90, 56), (20, 30, 76, 52), (50, 4, 82, 30)]


@pytest.fixture(scope="module")
def views():
    rng, generator = np.random.default_rng(0), PlateGenerator(patterns=["LL DDDD"])
    pictures = [paste(generator.draw(rng), box_to_quad(box), backdrop((), SIZE, rng)) for box in BOXES]
    return [View(rgb, np.float32([box]), np.array([True])) for rgb, box in zip(pictures, BOXES, strict=True)]


class ByHeart(Recipe):
    learning_rate, batches_per_epoch, losses = 2e-2, 1, YoloRecipe.losses

    def __init__(self, network, views):
        self.network, self.draw_batch = network, lambda rng: stacked(views)


@pytest.fixture(scope="module")
def folder(views, tmp_path_factory):
    """Of a narrow model that has learnt the views."""
    torch.manual_seed(0)
    spec, folder = describe({"width": 0.05, "input_size": SIZE[0]}), tmp_path_factory.mktemp("yolo")
    recipe = ByHeart(build_network(spec), views)
    fit(recipe, LoopSettings(Budget(steps=100)))
    save_model(folder, recipe.network, spec)
    return folder


@pytest.mark.parametrize("zoom", [1, 5])
def test_it_learns_a_small_set_and_finds_it_through_the_pipeline(folder, views, zoom):
    pipeline = Pipeline(folder, threads=1)
    for view in views:
        [plate] = pipeline.detect(resize(view.rgb, (SIZE[0] * zoom, SIZE[1] * zoom)))
        assert overlap(plate.box, view.boxes[0] * zoom) > 0.7


def test_a_batch_alone_and_onnx_agree(folder, views):
    network, pixels = load_network(folder)[0], stacked(views)["views"]
    with torch.no_grad():
        logits, boxes = network(as_pixels(torch.from_numpy(pixels)))
        alone = network(as_pixels(torch.from_numpy(pixels[2:3])))
    assert np.allclose(alone[0], logits[2:3], atol=1e-3) and np.allclose(alone[1], boxes[2:3], atol=1e-2)
    exported = Network(folder / ONNX_FILE, 1, {}).run(pixels)
    assert np.allclose(exported[0], logits.sigmoid(), atol=1e-3) and np.allclose(exported[1], boxes, atol=1e-2)


@pytest.mark.parametrize("shape", [(1, 1), (3, 2000), (700, 5)])
def test_a_picture_of_any_shape_is_searched(folder, shape):
    plates = Pipeline(folder, threshold=1e-9, threads=1).detect(np.zeros((*shape, 3), np.uint8))
    corners = np.reshape([plate.box for plate in plates], (-1, 2)).round(2)
    assert (corners >= 0).all() and (corners <= shape[::-1]).all()


def test_the_mosaics_boxes_are_where_the_shipped_detector_sees_plates(tmp_path):
    shutil.copy(CAR, tmp_path)
    (tmp_path / "labels.jsonl").write_text(json.dumps({"image": CAR.name, "plates": [{"box": BOX}]}))
    spec, options = describe({"width": 0.03, "input_size": 416}), RecipeOptions({"batch": 3, "synthetic": 0})
    recipe = YoloRecipe(Setup(build_network(spec), spec, samples_in(tmp_path), [], options))
    batch = {name: torch.from_numpy(part) for name, part in recipe.draw_batch(np.random.default_rng(0)).items()}
    with torch.no_grad():
        logits, guesses = load_network(SHIPPED / "detector")[0](as_pixels(batch["views"]))
    fits = (overlaps(guesses[:, None], batch["boxes"][:, :, None])[0] * (logits[:, None] > 0)).amax(2)[batch["wanted"]]
    assert batch["views"].shape == (3, 416, 416, 3)
    assert len(fits) >= 8 and fits.median() > 0.7
