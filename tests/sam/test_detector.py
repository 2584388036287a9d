import json

import numpy as np
import pytest
import torch

from platewise import Pipeline
from platewise.cli import main
from platewise.errors import OptionError
from platewise.imaging.masks import fill_polygons
from platewise.imaging.picture import Picture
from platewise.networks.samlp import SamLP
from platewise.sam.detector import SamDetector
from tests.sam.tiny import photo_with
from tests.sample import overlap

# In the input of 64 px. The picture is ten times as large, and so ends at a height of 48.
SKEWED, SMALL, IN_PADDING = [(8, 8), (40, 12), (40, 28), (8, 24)], [(52, 36), (60, 36), (60, 40), (52, 40)], (9, 56)


@pytest.fixture
def painted(adapted, monkeypatch):
    """A detector whose second mask is known and has the best predicted IoU, and the prompts that it has had."""
    padding = np.add([(0, 0), (20, 0), (20, 8), (0, 8)], IN_PADDING)
    mask = fill_polygons([np.divide(quad, 4) for quad in (SKEWED, SMALL, padding)], (16, 16))
    logits = torch.stack([torch.ones(16, 16), torch.from_numpy(mask - 0.5) * 12, torch.ones(16, 16)])[None]
    prompts = []
    monkeypatch.setattr(SamLP, "decode", lambda *given: prompts.append(given[2]) or (logits, torch.eye(3)[1:2]))
    return SamDetector(adapted, 1), prompts


def blank():
    return Picture(np.zeros((480, 640, 3), np.uint8))


def test_an_adapted_sam_finds_plates_in_the_library_and_in_commands(adapted, photos, capsys):
    box = (40, 40, 120, 80)
    [found] = Pipeline(adapted, threshold=0.01, threads=1).detect(photo_with(box))
    assert overlap(found.box, box) > 0.7
    assert (
        main(["eval", str(photos), "--detector", str(adapted), "--only", "detector", "--threads", "1", "--json"]) == 0
    )
    assert json.loads(capsys.readouterr().out)["all"]["metrics"]["mask_dice"]["value"] > 0.5


def test_each_part_of_the_best_mask_is_a_plate_with_corners_and_a_score(painted):
    skewed, small = painted[0].detect(blank(), 0.4)
    assert np.abs(skewed.corners - np.multiply(SKEWED, 10)).max() < 20  # half a pixel of the mask
    assert overlap(small.box_xyxy, (520, 360, 600, 400)) > 0.9
    assert 1 > skewed.score > small.score > 0.4


def test_prompts_choose_a_plate_and_share_one_embedding(painted, monkeypatch):
    (detector, prompts), picture = painted, blank()
    assert detector.plate_at(picture, on=(560, 380), off=[(200, 200)]).box_xyxy[0] > 500
    assert prompts[-1].points.tolist() == [[[56, 38], [20, 20]]] and prompts[-1].labels.tolist() == [[1, 0]]
    monkeypatch.setattr(SamLP, "embed", None)
    assert detector.plate_at(picture, box_xyxy=(50, 50, 400, 300)).box_xyxy[0] < 100
    assert prompts[-1].boxes.tolist() == [[5, 5, 40, 30]]
    assert detector.plate_at(picture, on=(600, 20)) is None


@pytest.mark.parametrize("prompt", [{}, {"on": (1, 2, 3)}, {"on": (1, float("nan"))}, {"box_xyxy": (9, 9, 1, 1)}])
def test_bad_prompts_are_refused(painted, prompt):
    with pytest.raises(OptionError):
        painted[0].plate_at(blank(), **prompt)


def test_refinement_feeds_the_best_mask_back(painted, adapted):
    SamDetector(adapted, 1, prompts="mask").segment(blank())
    first, second = painted[1]
    assert first.masks is None and second.points is None and second.masks.min() == -6
