import re

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from platewise.datasets.loading import load_dataset
from platewise.networks.samlp import NO_POINT, OFF_PLATE, ON_PLATE, SamLP
from platewise.sam.detector import SamDetector
from platewise.sam.prompts import correcting_points
from platewise.training.detector.scenes import make_scene
from platewise.training.pool import Pool
from platewise.training.samlp import views
from platewise.training.samlp.estimate import time_estimate
from platewise.training.samlp.stage import three_mask_dice
from platewise.training.schedule import Budget
from tests.sam.tiny import SIDE, train


def changed(before, after):
    before, after = (load_file(folder / "weights.safetensors") for folder in (before, after))
    return {name for name in after if name not in before or not torch.equal(before[name], after[name])}


def test_the_folder_holds_the_adapter_alone(adapted):
    assert all(".lora_" in name for name in load_file(adapted / "weights.safetensors"))
    assert not list(adapted.glob("*.onnx"))
    assert (adapted / "checkpoint.safetensors").stat().st_size < 200_000


def test_the_papers_optimiser_is_the_default_and_resumes(base, photos, tmp_path, capsys):
    options = f"--model samlp --input-size {SIDE} --rank 2 --adapt encoder --checkpointing --steps 2 --keep-last"
    assert train(photos, tmp_path, options, "--base", base, "--pause-after", 1e-9) == 0
    assert re.search(r"should take about .* for 2 steps.*\n.*held out dice", capsys.readouterr().err)
    assert train(photos, tmp_path, options, "--base", base) == 0
    weights = load_file(tmp_path / "weights.safetensors")
    assert all("vision_encoder" in name and 2 in weight.shape and weight.any() for name, weight in weights.items())
    card = (tmp_path / "README.md").read_text()
    assert "| optimiser | sgd |" in card and "| learning rate | 0.005 |" in card and str(base) not in card


def test_the_second_stage_encodes_each_photo_once_and_leaves_the_encoder(adapted, photos, tmp_path, monkeypatch):
    encoded, embed = [], SamLP.embed
    monkeypatch.setattr(SamLP, "embed", lambda self, pixels: encoded.append(len(pixels)) or embed(self, pixels))
    assert train(photos, tmp_path, "--promptable --steps 20 --keep-last --from", adapted) == 0
    assert sum(encoded) == 8
    assert {name.split(".")[1] for name in changed(adapted, tmp_path)} == {"prompt_encoder", "mask_decoder"}
    stored = load_file(tmp_path / "weights.safetensors")
    assert all(".lora_" in name or "prompt_encoder" in name for name in stored)
    assert stored.keys() > load_file(adapted / "weights.safetensors").keys()
    assert (SamDetector(adapted, 1).prompts, SamDetector(tmp_path, 1).prompts) == ("none", "mask")


@pytest.mark.parametrize(
    ("options", "with_points", "with_masks", "passes"),
    [("", True, True, 2), ("--prompts point", True, False, 2), ("--prompts mask --refinements 3", False, True, 4)],
)
def test_the_second_stages_ablations(adapted, photos, tmp_path, monkeypatch, options, with_points, with_masks, passes):
    prompts, decode = [], SamLP.decode
    monkeypatch.setattr(SamLP, "decode", lambda self, *given: prompts.append(given[1]) or decode(self, *given))
    assert train(photos, tmp_path, f"--promptable --steps 1 --validation 0 {options} --from", adapted) == 0
    assert len(prompts) == 2 * passes  # one step is timed for the estimate
    assert (prompts[-1].points is not None, prompts[-1].masks is not None) == (with_points, with_masks)


@pytest.mark.parametrize(("option", "cause"), [("--promptable", "second stage"), ("--synthetic 0.5", "--synthetic")])
def test_senseless_options_are_refused(base, photos, tmp_path, capsys, option, cause):
    assert train(photos, tmp_path, f"--model samlp --input-size {SIDE} {option} --base", base) == 2
    assert cause in capsys.readouterr().err


def test_masks_move_with_their_photos(photos, pipeline, monkeypatch):
    monkeypatch.setattr(views, "photograph_scene", lambda rgb, *_: rgb)
    scenes = [make_scene(pipeline, sample, sample.load_rgb()) for sample in load_dataset(photos).samples[:2]]
    moved = views.MovedViews(Pool(scenes, ["", ""]), 128, 16)(np.random.default_rng(0))
    for batch in (moved, views.stacked([views.plain_view(scenes[0], 128)])):
        white = (batch["views"][..., 0] > 135).reshape(-1, 32, 4, 32, 4).mean((2, 4))
        assert (np.abs(white - batch["masks"]).sum((1, 2)) < 0.06 * white.sum((1, 2))).all()


def test_each_of_the_three_masks_counts_and_unjudged_pixels_do_not():
    wanted, judged = torch.tensor([[[1.0, 0, 0]]]), torch.tensor([[[1.0, 1, 0]]])
    logits = torch.tensor([50.0, -50, 50]).repeat(1, 3, 1, 1)
    assert three_mask_dice(logits, {"masks": wanted, "judged": judged}) == pytest.approx(0, abs=1e-4)
    logits[:, 2] *= -1
    assert three_mask_dice(logits, {"masks": wanted, "judged": judged}) == pytest.approx(1 / 3, abs=1e-4)


def test_points_are_drawn_from_the_mistakes():
    wanted = torch.tensor([[1.0, 1, 0], [0, 0, 0]]).expand(2, -1, -1)
    logits = torch.stack([torch.tensor([[1.0, -1, -1], [-1, -1, 1]]), 2 * wanted[0] - 1])
    prompt = correcting_points(logits, wanted=wanted, judged=torch.ones_like(wanted))
    assert prompt.points[0].tolist() == [[6, 2], [10, 6]]
    assert prompt.labels.tolist() == [[ON_PLATE, OFF_PLATE], [NO_POINT, NO_POINT]]


@pytest.mark.parametrize(
    ("budget", "said"),
    [
        (Budget(epochs=160), "13 hours for 4,800 steps (160.0 epochs)"),
        (Budget(minutes=10), "10 minutes for 50 steps (1.7 epochs)"),
        (Budget(steps=3), "70 seconds for 3 steps (0.1 epochs)"),
    ],
)
def test_the_estimate_counts_steps_and_checks(budget, said):
    assert time_estimate(budget, step_seconds=10, steps_per_epoch=30, checked_steps=1).endswith(said)
