import cv2
import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn

from platewise.cli import main
from platewise.imaging.masks import fill_polygons
from platewise.imaging.picture import Picture
from platewise.networks.registry import build_network, load_network
from platewise.networks.unet import as_mask
from platewise.reading.mask_detector import stretch
from platewise.reading.pipeline import Pipeline
from platewise.training.batches import as_pixels
from platewise.training.pool import Pool
from platewise.training.unet.recipe import MODEL
from platewise.training.unet.views import MaskBatches, OutlinedPhoto
from tests.training.made import samples_in

# The paper's Tables 2 and 3, a block to a line. Keras counts batch norm's two statistics too.
TABLES = [
    [896, 4624, 64],
    [9280, 18464, 128],
    [36992, 73792, 256],
    [147712, 295040, 512],
    [590336, 1179904, 1024],
    [131200, 590080, 590080, 1024],
    [65600, 147584, 512, 147584, 512],
    [16416, 36928, 256, 36928, 256],
    [4112, 9248, 128, 9248, 128],
    [99],
]
SIZE, SIDE = (160, 120), 32


def scene(rng):
    """A light, skewed quad on dark noise."""
    quad = np.array([[-36, -20], [36, -20], [36, 20], [-36, 20]]) + rng.uniform(-6, 6, (4, 2))
    quad += rng.uniform((45, 30), (115, 90))
    mask = fill_polygons([quad], SIZE)
    return (rng.integers(0, 110, (*SIZE[::-1], 3)) + 140 * mask[..., None]).astype(np.uint8), mask, quad


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("data"), np.random.default_rng(0)
    for index in range(20):
        rgb, mask, _ = scene(rng)
        Image.fromarray(rgb).save(folder / f"{index}.jpg")
        Image.fromarray(mask > 0.5).save(folder / f"{index}_mask.png")
    return folder


def train(data, out, *words):
    return main(["train", "detector", str(data), "--out", str(out), "--threads", "1", "--quiet", *words])


@pytest.fixture(scope="module")
def trained(data, tmp_path_factory):
    out = tmp_path_factory.mktemp("run") / "unet"
    assert train(data, out, "--model", "unet", "--width", "0.125", "--input-size", str(SIDE), "--steps", "120") == 0
    return out


def test_the_layers_are_those_of_the_papers_tables():
    network = build_network(MODEL.describe(MODEL.design)).eval()

    def counts(block):
        layers = (layer for layer in block.modules() if hasattr(layer, "weight"))
        return [sum(part.numel() for part in layer.state_dict().values() if part.ndim) for layer in layers]

    assert [counts(block) for block in (*network.encoder, *network.decoder, network.head)] == TABLES
    assert (sum(counts(network)), sum(weight.numel() for weight in network.parameters())) == (4_146_947, 4_144_547)
    rates = [layer.p for layer in network.modules() if isinstance(layer, nn.Dropout)]
    assert (len(rates), rates[0], min(rates), max(rates)) == (9, 0.1, 0.1, 0.3)
    with torch.no_grad():
        assert network(torch.zeros(1, 3, *network.size)).shape == (1, 3, 192, 192)


def test_the_masks_of_a_batch_lie_on_its_plates(data):
    photos = [OutlinedPhoto.of(96, sample, sample.load_rgb()) for sample in samples_in(data)]
    batch = MaskBatches(Pool(photos, [""] * len(photos)), 96, 12)(np.random.default_rng(0))
    edges = [np.diff(part, axis=axis) for axis in (1, 2) for part in (batch["views"].mean(3), batch["masks"])]
    for axis, (light, mask) in enumerate([edges[:2], edges[2:]], 1):
        before, aligned, after = ((light * np.roll(mask, shift, axis)).sum() for shift in (-1, 0, 1))
        assert aligned > 1.3 * max(before, after) and before == pytest.approx(after, rel=0.25)


def test_it_learns_from_mask_images_to_give_corners(trained):
    pipeline, rng = Pipeline(trained, threads=1), np.random.default_rng(1)
    for rgb, mask, quad in (scene(rng) for _ in range(4)):
        found = cv2.resize(pipeline.detector.segment(Picture(rgb)), SIZE) > 0.5
        assert 2 * (found * mask).sum() / (found.sum() + mask.sum()) > 0.9
        [plate] = pipeline.detect(rgb)
        assert np.array(plate.corners) == pytest.approx(quad, abs=10)


def test_a_faint_smudge_falls_below_the_default_threshold(trained, monkeypatch):
    pipeline, mask = Pipeline(trained, threads=1), np.zeros((SIDE, SIDE), np.float32)
    mask[2:8, 2:20], mask[20:26, 2:20] = 0.6, 0.9
    monkeypatch.setattr(pipeline.detector, "segment", lambda picture: mask)
    assert [plate.score for plate in pipeline.detect(np.zeros((64, 64, 3), np.uint8))] == pytest.approx([0.8])


def test_onnx_alone_agrees_with_pytorch_in_a_batch(trained):
    rng = np.random.default_rng(2)
    pictures = [Picture(scene(rng)[0]) for _ in range(3)]
    views = torch.from_numpy(np.stack([stretch(picture, (SIDE, SIDE)) for picture in pictures]))
    with torch.no_grad():
        together = as_mask(load_network(trained)[0](as_pixels(views))).numpy()
    detector = Pipeline(trained, threads=1).detector
    assert np.array([detector.segment(picture) for picture in pictures]) == pytest.approx(together, abs=1e-4)


def test_fine_tuning_keeps_frozen_blocks_and_statistics(data, trained, tmp_path):
    assert train(data, tmp_path / "more", "--from", str(trained), "--steps", "2", "--freeze", "1", "--keep-last") == 0
    before, after = (load_network(folder)[0].state_dict() for folder in (trained, tmp_path / "more"))
    changed = [name for name in before if not torch.equal(before[name], after[name])]
    assert "head.weight" in changed and not any("running" in name or name.startswith("encoder.0") for name in changed)


@pytest.mark.parametrize(
    ("words", "problem"),
    [(["--input-size", "100"], "multiple of 16"), (["--width", "32"], "a factor"), (["--synthetic", "0.5"], "real")],
)
def test_senseless_options(data, tmp_path, capsys, words, problem):
    assert train(data, tmp_path / "out", "--model", "unet", *words) == 2
    assert problem in capsys.readouterr().err
