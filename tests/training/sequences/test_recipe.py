import json

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from platewise import Pipeline
from platewise.cli import main
from platewise.errors import ModelError
from platewise.imaging.decoding import load_rgb
from platewise.imaging.geometry import box_to_quad
from platewise.imaging.picture import Picture
from platewise.networks.mobilenet import MobileNetV2
from platewise.networks.registry import load_network
from platewise.reading.cropping import crop_plate
from platewise.reading.runtime import open_session
from platewise.training.batches import as_pixels
from platewise.training.export import save_model
from platewise.training.loop import LoopSettings, fit
from platewise.training.models import choose_start
from platewise.training.options import RecipeOptions
from platewise.training.platerec.recipe import BASE_FILE, DESIGN, find_base
from platewise.training.reader import validation
from platewise.training.reader.targets import encode
from platewise.training.schedule import Budget
from platewise.training.sequences.recipe import SequenceRecipe
from platewise.training.setup import Setup
from tests.sample import CAR
from tests.training.made import draw_crops, samples_in

SMALL = {"morn-aster": {"width": 0.06}, "platerec": {"width": 0.25, "input_size": 96, "input_height": 32}}
ROWS = [("AB", "1123"), ("K7",), ("京A88B",), ("ঢাকা", "১২")]  # of any lengths; they need not be what the crops show
IMAGENET_MEAN, IMAGENET_SPREAD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
IMAGENET_CARS = {436, 468, 511, 581, 609, 627, 656, 717, 751, 817}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sequences") / "crops"
    draw_crops(folder, len(ROWS))
    return folder


@pytest.fixture(scope="module")
def plates(folder):
    return [(Picture(load_rgb(path)), box_to_quad([0, 0, 180, 50])) for path in sorted(folder.glob("*.png"))]


@pytest.fixture(scope="module", params=SMALL)
def learnt(request, folder, plates, tmp_path_factory):
    """The folder of a model that has been trained on one batch, and that batch's crops."""
    torch.manual_seed(0)
    network, spec, *_ = choose_start("reader", request.param, None, SMALL[request.param], scratch=True)
    options = RecipeOptions({"synthetic": 0, "learning_rate": 0.015}, scratch=True)
    recipe = SequenceRecipe(Setup(network, spec, samples_in(folder), [], options))
    crops = np.stack([crop_plate(*plate, spec.input_size, spec.margin) for plate in plates])
    batch = {"crops": crops, "targets": np.stack([encode(rows, recipe.draw_batch.alphabet) for rows in ROWS])}
    recipe.draw_batch = lambda rng: batch
    fit(recipe, LoopSettings(Budget(steps=120)))
    model = tmp_path_factory.mktemp("model")
    save_model(model, network, spec)
    return model, crops


def train(folder, out, *options):
    return main(["train", "reader", str(folder), "--out", str(out), "--threads", "1", "--steps", "1", *options])


def test_a_small_set_is_learnt_and_read_alike_in_a_batch_and_alone(learnt, plates):
    reader = Pipeline(reader=learnt[0], threads=1).reader
    together = [reading.hypotheses[0] for reading in reader.read(plates)]
    alone = [reader.read([plate])[0].hypotheses[0] for plate in plates]
    assert [best.rows for best in together] == [best.rows for best in alone] == ROWS
    assert [best.probability for best in alone] == pytest.approx([best.probability for best in together], abs=1e-4)


def test_onnx_agrees_with_pytorch_and_stops_with_the_longest_text(learnt):
    model, crops = learnt
    with torch.no_grad():
        expected = load_network(model)[0].read(as_pixels(torch.from_numpy(crops)))
    found = open_session(model / "model.onnx", 1).run(None, {"pixels": crops})
    assert all(np.allclose(ours, theirs, atol=1e-3) for ours, theirs in zip(found, expected, strict=True))
    assert found[0][:, :, 6].any() and not found[0][:, :, 7:].any()


@pytest.mark.parametrize("learnt", ["morn-aster"], indirect=True)
def test_a_model_goes_on_with_a_new_character_and_fewer_parts(learnt, tmp_path, monkeypatch):
    monkeypatch.setattr(validation, "SYNTHETIC_CROPS", 2)
    draw_crops(tmp_path / "crops", 2, lambda text: text.replace("K", "Ж"))
    options = ["--from", str(learnt[0]), "--batch", "3", "--validation", "0", "--no-rectifier", "--directions", "1"]
    assert train(tmp_path / "crops", tmp_path / "model", *options) == 0
    spec = json.loads((tmp_path / "model" / "model.json").read_bytes())
    assert spec["alphabet"][-1] == "Ж" and spec["design"] == {"width": 0.06, "rectifier": False, "directions": 1}


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--model morn-aster --width 0.06 --anchor 1", "--anchor is not an option"),
        ("--model morn-aster --width 0.06 --freeze 2", "this one is new"),
        ("--model platerec --input-size 16", "from 32 to 512"),
        ("--model platerec --base no-such-folder", "no-such-folder"),
    ],
)
def test_options_that_make_no_sense(folder, tmp_path, capsys, options, complaint):
    assert train(folder, tmp_path / "model", *options.split()) != 0
    assert complaint in capsys.readouterr().err


def test_the_base_may_be_a_folder_and_must_fit(folder, tmp_path):
    weights = {name: tensor + 1 for name, tensor in MobileNetV2().state_dict().items()}
    save_file(weights, tmp_path / BASE_FILE)
    network, spec, *_ = choose_start("reader", "platerec", None, {"base": str(tmp_path)}, scratch=False)
    assert torch.equal(network.encoder.conv_head.weight, weights["conv_head.weight"])
    setup = Setup(network, spec, samples_in(folder), [], RecipeOptions({"synthetic": 0, "freeze": 3}, scratch=True))
    SequenceRecipe(setup)
    assert "MobileNetV2" in setup.facts["start"] and not network.encoder.conv_stem.weight.requires_grad

    save_file({"conv_stem.weight": weights["conv_stem.weight"]}, tmp_path / BASE_FILE)
    with pytest.raises(ModelError, match="mobilenetv2_100"):
        choose_start("reader", "platerec", None, {"base": str(tmp_path)}, scratch=False)


def test_the_imagenet_weights_know_a_car_in_our_mobilenet():
    try:
        weights = load_file(find_base(DESIGN["base"]))
    except ModelError as error:
        pytest.skip(str(error))
    encoder = choose_start("reader", "platerec", None, {}, scratch=False).network.encoder.eval()
    pixels = torch.from_numpy((load_rgb(CAR) / 255 - IMAGENET_MEAN) / IMAGENET_SPREAD)[None]
    with torch.no_grad():
        pooled = encoder(torch.nn.functional.interpolate(as_pixels(pixels), 224, mode="area"))[1].mean((2, 3))
    probabilities = (pooled[0] @ weights["classifier.weight"].T + weights["classifier.bias"]).softmax(0)
    assert probabilities[list(IMAGENET_CARS)].sum() > 0.5
