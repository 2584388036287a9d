import json

import numpy as np
import pytest
import torch
from PIL import Image

from platewise.imaging.geometry import iou
from platewise.training.batches import as_pixels
from platewise.training.detector.loss import detection_losses, overlaps
from platewise.training.detector.recipe import DetectorRecipe
from platewise.training.detector.scenes import make_scene
from platewise.training.detector.views import View, stacked
from tests.sample import BOX, car, overlap
from tests.training.made import samples_in, setup_for

LOOSE_BOX = [BOX[0] - 15, BOX[1] - 10, BOX[2] + 15, BOX[3] + 10]


@pytest.fixture(scope="module")
def two_cars(tmp_path_factory):
    """Only the left one is labelled, and loosely."""
    folder = tmp_path_factory.mktemp("scenes")
    Image.fromarray(np.hstack([car(), car()])).save(folder / "cars.jpg")
    (folder / "labels.jsonl").write_text(json.dumps({"image": "cars.jpg", "plates": [{"box": LOOSE_BOX}]}))
    return samples_in(folder)


def test_a_loose_box_is_tightened_and_a_forgotten_plate_is_left_unjudged(pipeline, two_cars):
    scene = make_scene(pipeline, two_cars[0], two_cars[0].load_rgb())
    quad = scene.quads[0] * 1920 / scene.rgb().shape[1]
    assert scene.labelled.tolist() == [True, False]
    assert overlap([*quad.min(0), *quad.max(0)]) > 0.8 > overlap(LOOSE_BOX)


def test_the_views_boxes_are_where_the_shipped_detector_sees_plates(two_cars):
    recipe = DetectorRecipe(setup_for("detector", two_cars, batch=12))
    batch = {name: torch.from_numpy(part) for name, part in recipe.draw_batch(np.random.default_rng(0)).items()}
    with torch.no_grad():
        logits, guesses = recipe.network(as_pixels(batch["views"]))
    fits = (overlaps(guesses[:, None], batch["boxes"][:, :, None])[0] * (logits[:, None] > 0)).amax(2)[batch["wanted"]]
    assert len(fits) >= 8 and fits.median() > 0.75


def losses(box_guess, score_cells, wanted):
    """For a 64 x 64 view with one plate, whose middle is the cell in row 3 and column 3."""
    view = View(np.zeros((64, 64, 3), np.uint8), np.float32([[16, 22, 40, 34]]), np.array([wanted]))
    logits = torch.full((1, 64), -20.0)
    logits[0, score_cells] = 20
    batch = {name: torch.from_numpy(part) for name, part in stacked([view]).items()}
    found = detection_losses(logits, torch.tensor(box_guess).float().expand(1, 64, 4), batch)
    return {name: float(value) > 0.01 for name, value in found.items()}


@pytest.mark.parametrize(
    ("box", "cells", "wanted", "score_fault", "box_fault"),
    [
        ([16, 22, 40, 34], [27], True, False, False),
        ([16, 22, 40, 34], [], True, True, False),
        ([16, 22, 40, 34], [27, 63], True, True, False),
        ([20, 22, 60, 34], [27], True, True, True),
        ([0, 0, 9, 9], [27], False, False, False),
        ([0, 0, 9, 9], [], False, False, False),
    ],
)
def test_only_mistakes_cost(box, cells, wanted, score_fault, box_fault):
    assert losses(box, cells, wanted) == {"score": score_fault, "box": box_fault}


def test_overlap_agrees_with_the_numpy_version():
    boxes = np.sort(np.random.default_rng(0).uniform(0, 50, (20, 2, 2)), axis=1).reshape(20, 4)
    ours = overlaps(torch.tensor(boxes)[:, None], torch.tensor(boxes))[0]
    assert np.allclose(ours, iou(boxes[:, None], boxes))
