import pickle
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

from platewise import Pipeline
from platewise.cli import main
from platewise.datasets.synth import PlateGenerator, paste
from platewise.errors import ModelError, OptionError
from platewise.imaging.geometry import box_to_quad
from platewise.imaging.picture import Picture
from platewise.imaging.warping import place_in_crop
from platewise.networks.registry import build_network, load_network
from platewise.reading.corner_reader import CORNER_MARGIN, CORNERS_FILE, CornerReader
from platewise.reading.runtime import open_session
from platewise.text.alphabet import Alphabet
from platewise.training.batches import as_pixels
from platewise.training.export import save_model
from platewise.training.loop import LoopSettings, fit
from platewise.training.models import choose_start
from platewise.training.options import RecipeOptions
from platewise.training.reader import validation
from platewise.training.reader.batches import Example, stacked
from platewise.training.reader.targets import ROW_BREAK, encode
from platewise.training.schedule import Budget
from platewise.training.separable_ctc.batches import CROP_SIZE
from platewise.training.separable_ctc.recipe import FINE_TUNING, FROM_SCRATCH, MODEL, line_loss
from platewise.training.setup import Setup
from tests.training.made import draw_crops, samples_in

SPEC = MODEL.describe({"width": 0.25, "pretrain": False})
BOX = place_in_crop(CROP_SIZE, CORNER_MARGIN)
RISING, FALLING = (
    (BOX + np.float32([[0, 8], [0, 0], [0, -8], [0, 0]])),
    BOX + np.float32([[0, 0], [0, 8], [0, 0], [0, -8]]),
)


@pytest.fixture(autouse=True, scope="module")
def few_checks():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(validation, "SYNTHETIC_CROPS", 2)
        patch.setattr(validation, "FEWEST_DAMAGED", 2)
        yield


@pytest.fixture(scope="module")
def crops(tmp_path_factory):
    folder = tmp_path_factory.mktemp("separable") / "crops"
    draw_crops(folder, 4)
    return folder


@pytest.fixture(scope="module")
def plates():
    """Rows, picture and corners of two tilted one-row plates and two tilted two-row plates."""
    rng, ground = np.random.default_rng(0), np.full((*CROP_SIZE[::-1], 3), 90, np.uint8)
    drawn = [PlateGenerator(patterns=[pattern]).draw(rng) for pattern in ["LL DDD @wide"] * 2 + ["LL/DDD @square"] * 2]
    poses = [RISING, FALLING] * 2
    return [(plate.rows, paste(plate, quad, ground), quad) for plate, quad in zip(drawn, poses, strict=True)]


@pytest.fixture(scope="module")
def learnt(crops, plates, tmp_path_factory):
    torch.manual_seed(0)
    options = RecipeOptions({"learning_rate": 0.01, "synthetic": 0}, scratch=True)
    recipe = MODEL.recipe(Setup(build_network(SPEC), SPEC, samples_in(crops), [], options))
    alphabet = Alphabet(SPEC.alphabet)
    examples = [
        Example(rgb, encode(rows, alphabet), np.float32(quad / CROP_SIZE * 2 - 1), True) for rows, rgb, quad in plates
    ]
    recipe.draw_batch = replace(recipe.draw_batch, crops=lambda rng: stacked(examples))
    fit(recipe, LoopSettings(Budget(steps=150)))
    folder = tmp_path_factory.mktemp("learnt")
    save_model(folder, recipe.network, SPEC)
    return folder


def views(plates):
    return [(Picture(rgb), BOX) for _, rgb, _ in plates]


def test_it_learns_a_small_set_with_its_rows_and_corners(learnt, plates):
    readings = Pipeline(reader=learnt).reader.read(views(plates))
    assert [reading.hypotheses[0].rows for reading in readings] == [rows for rows, _, _ in plates]
    assert [len(rows) for rows, _, _ in plates] == [1, 1, 2, 2]
    assert np.allclose([reading.corners for reading in readings], [quad for _, _, quad in plates], atol=2)


def test_it_reads_the_same_in_a_batch_as_alone(learnt, plates):
    reader, mixed = CornerReader(learnt, 1), views(plates) * 3
    for view, together in zip(mixed, reader.read(mixed), strict=True):
        [alone] = reader.read([view])
        assert alone.hypotheses[0].rows == together.hypotheses[0].rows
        assert alone.hypotheses[0].probability == pytest.approx(together.hypotheses[0].probability, abs=1e-3)


def test_both_onnx_files_agree_with_pytorch(learnt, plates):
    network, _ = load_network(learnt)
    lines = np.stack([rgb[8:40] for _, rgb, _ in plates])
    small = np.ascontiguousarray(lines[:, :, ::2])
    with torch.no_grad():
        logits, *expected = network(as_pixels(torch.from_numpy(lines)), as_pixels(torch.from_numpy(small)))
    found = open_session(learnt / "model.onnx", 1).run(None, {"pixels": lines})
    found += open_session(learnt / CORNERS_FILE, 1).run(None, {"pixels": small})
    for ours, theirs in zip(found, [logits.softmax(2), *expected], strict=True):
        assert np.allclose(ours, theirs, atol=1e-3)


def test_straightening_and_splitting_can_be_turned_off(learnt, plates):
    readings = CornerReader(learnt, 1, rectify=False, split_rows=False).read(views(plates))
    assert all(reading.corners is None and len(reading.hypotheses[0].rows) <= 1 for reading in readings)


def test_a_plate_of_doubtful_layout_is_read_both_ways(learnt, plates, tmp_path):
    network, spec = load_network(learnt)
    for weight in network.finder.rows.parameters():
        weight.detach().zero_()
    save_model(tmp_path, network, spec)
    for reading, (rows, _, _) in zip(CornerReader(tmp_path, 1).read(views(plates)), plates, strict=True):
        assert "".join(rows) in [hypothesis.text for hypothesis in reading.hypotheses[:2]]
        assert sum(hypothesis.probability for hypothesis in reading.hypotheses) <= 1.001


def test_a_speck_or_a_blank_is_no_error(learnt):
    blank = Picture(np.zeros((3, 3, 3), np.uint8))
    assert len(CornerReader(learnt, 1).read([(blank, box_to_quad([0, 0, 3, 3])), (blank, box_to_quad([1] * 4))])) == 2


def test_a_folder_without_its_corner_model_is_refused(learnt, tmp_path):
    shutil.copytree(learnt, tmp_path / "model", ignore=shutil.ignore_patterns(CORNERS_FILE))
    with pytest.raises(ModelError, match=CORNERS_FILE):
        Pipeline(reader=tmp_path / "model")


def test_each_row_is_held_to_its_half_of_the_line():
    logits = torch.zeros(1, 32, 3)
    logits[..., 0], logits[0, 3, 1], logits[0, 9, 2] = 10, 20, 20
    assert line_loss(logits, torch.tensor([[ROW_BREAK, 1, 2]]), torch.tensor([False])) < 0.1
    assert line_loss(logits, torch.tensor([[1, ROW_BREAK, 2]]), torch.tensor([True])) > 10
    logits[0, [9, 20]] = logits[0, [20, 9]]
    assert line_loss(logits, torch.tensor([[1, ROW_BREAK, 2]]), torch.tensor([True])) < 0.1


def test_fine_tuning_is_gentle_and_adds_new_characters(learnt, crops):
    first, *others = samples_in(crops)
    cyrillic = replace(first, plates=(replace(first.plates[0], text="Ж123"),))
    setup = Setup(*load_network(learnt), [cyrillic, *others], [], RecipeOptions({"batch": 3}))
    recipe = MODEL.recipe(setup)
    assert recipe.learning_rate == FINE_TUNING.learning_rate
    assert setup.facts["batch norm statistics"] == "kept"
    assert setup.spec.alphabet[-1] == "Ж" and recipe.network.reader.classes.out_features == len(SPEC.alphabet) + 2
    assert pickle.loads(pickle.dumps(recipe.draw_batch))(np.random.default_rng(0))["lines"].shape == (3, 32, 128, 3)


@pytest.mark.parametrize(("pretrain", "option"), [(False, "anchor"), (True, "synthetic")])
def test_options_that_would_do_nothing_are_refused(crops, pretrain, option):
    spec = MODEL.describe({"width": 0.25, "pretrain": pretrain})
    with pytest.raises(OptionError, match=f"--{option}"):
        MODEL.recipe(Setup(build_network(spec), spec, samples_in(crops), [], RecipeOptions({option: 0.5})))


def test_pre_training_needs_no_texts_and_is_the_start_of_a_run_on_texts(crops, tmp_path):
    bare, pre, out = tmp_path / "bare", tmp_path / "pre", tmp_path / "out"
    shutil.copytree(crops, bare, ignore=shutil.ignore_patterns("*.csv"))
    train = ["train", "reader", "--batch", "4", "--threads", "1", "--validation", "0.25", "--quiet"]
    design = ["--model", "separable-ctc", "--width", "0.25", "--pretrain"]
    assert main([*train, str(bare), *design, "--steps", "40", "--out", str(pre)]) == 0
    losses = np.genfromtxt(pre / "curves.csv", delimiter=",", names=True)["reconstruction_loss"]
    assert losses[-5:].mean() < 0.85 * losses[1]
    with pytest.raises(ModelError, match=r"only pre-trained.*--from"):
        Pipeline(reader=pre)
    assert "Load it with `--from`" in (pre / "README.md").read_text()

    assert main([*train, str(crops), "--from", str(pre), "--steps", "1", "--out", str(out)]) == 0
    before, after = (load_network(folder)[0].reader.projection[0].weight for folder in (pre, out))
    assert torch.allclose(before, after, atol=0.01)
    card = (out / "README.md").read_text()
    assert f"| learning rate | {FROM_SCRATCH.learning_rate:g} |" in card and "| start | pre " in card
    assert "| batch norm statistics | learnt |" in card
    assert isinstance(Pipeline(reader=out).reader, CornerReader)


def test_random_weights_are_not_frozen(crops):
    options = RecipeOptions({"freeze": 1}, scratch=True)
    with pytest.raises(OptionError, match="this one is new"):
        MODEL.recipe(Setup(build_network(SPEC), SPEC, samples_in(crops)[:2], [], options))


def test_another_width_than_the_starting_models_is_named(tmp_path):
    save_model(tmp_path, build_network(SPEC), SPEC)
    with pytest.raises(OptionError, match="do not fit another --width"):
        choose_start("reader", None, tmp_path, {"width": 0.5}, scratch=False)
