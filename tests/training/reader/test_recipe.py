import pickle
import re
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

from platewise.datasets.synth import PlateGenerator
from platewise.errors import DataError
from platewise.text.alphabet import Alphabet
from platewise.training.loop import LoopSettings, fit
from platewise.training.reader import validation
from platewise.training.reader.lookalikes import lookalike_patterns
from platewise.training.reader.recipe import ReaderRecipe
from platewise.training.schedule import Budget
from tests.sample import TEXT, car
from tests.training.made import draw_crops, samples_in, setup_for


@pytest.fixture(autouse=True)
def few_synthetic_checks(monkeypatch):
    monkeypatch.setattr(validation, "SYNTHETIC_CROPS", 8)


@pytest.fixture(scope="module")
def crops(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reader") / "crops"
    draw_crops(folder, 6)
    return samples_in(folder)


def draw(recipe):
    return {name: torch.from_numpy(part) for name, part in recipe.draw_batch(np.random.default_rng(0)).items()}


def relabelled(sample, script="", **changes):
    return replace(sample, script=script, plates=(replace(sample.plates[0], **changes),))


def test_batches_can_be_drawn_alike_in_another_process(crops):
    batches = ReaderRecipe(setup_for("reader", crops, batch=6)).draw_batch
    first, second = (each(np.random.default_rng(1)) for each in (batches, pickle.loads(pickle.dumps(batches))))
    assert first["crops"].shape == (6, 48, 128, 3)
    assert all(np.array_equal(first[name], second[name]) for name in first)


def test_fine_tuning_leaves_statistics_and_frozen_stages_alone(crops):
    recipe = ReaderRecipe(setup_for("reader", crops, batch=3, freeze=2))
    recipe.tolerances = {}
    before = {name: tensor.clone() for name, tensor in recipe.network.state_dict().items()}
    fit(recipe, LoopSettings(Budget(steps=2)))
    changed = [name for name, tensor in recipe.network.state_dict().items() if not torch.equal(tensor, before[name])]
    assert "features.2.body.0.0.weight" in changed
    assert not [name for name in changed if re.match(r"features\.[01]\.|.*running", name)]


def test_an_anchored_reader_starts_with_nothing_to_mend_on_synthetic_plates(crops):
    for anchor in (0, 1):
        recipe = ReaderRecipe(setup_for("reader", crops, batch=8, synthetic=0.8, anchor=anchor))
        recipe.prepare()
        loss = recipe.losses(recipe.network, draw(recipe), recipe.network)["synthetic"].item()
        assert (loss < 1e-4) == bool(anchor)


def test_plates_without_text_are_sorted_by_what_they_can_teach(crops):
    samples = [
        crops[0],
        relabelled(crops[1], text=""),
        relabelled(crops[2], "arabic", text=""),
        relabelled(crops[3], "unknown", text=""),
        relabelled(crops[4], text="", illegible=True),
        relabelled(crops[5], text="A" * 33),
    ]
    setup = setup_for("reader", samples)
    ReaderRecipe(setup)
    assert setup.facts["real plates"] == "1 with text, 1 to self-label, 1 in a foreign script"
    with pytest.raises(DataError, match="needs plates with their texts"):
        ReaderRecipe(setup_for("reader", samples[2:]))


def test_it_labels_a_legible_plate_itself_and_distrusts_noise(tmp_path):
    Image.fromarray(car()).save(tmp_path / "photo.jpg")
    setup = setup_for("reader", samples_in(tmp_path), batch=3, synthetic=0)
    recipe = ReaderRecipe(setup)
    batch = draw(recipe)
    batch["mild_crops"][2] = torch.randint(256, (48, 128, 3), generator=torch.Generator().manual_seed(0))
    guesses, trusted = recipe.self_label(recipe.network, batch)
    assert Alphabet(setup.spec.alphabet).decode(value for value in guesses[0].tolist() if value > 0) == TEXT
    assert trusted.tolist() == [True, True, False]


def test_lookalikes_keep_the_format_and_vary_the_text():
    rng = np.random.default_rng(0)
    model = PlateGenerator(patterns=["[DL]-[1][2][3] [X] @wide"]).draw(rng)
    generator = PlateGenerator(patterns=lookalike_patterns([model], rng))
    texts = [generator.draw(rng).text for _ in range(40)]
    assert all(re.fullmatch(r"[A-Z]\d{3}[A-Z]", text) for text in texts)
    assert len(set(texts)) > 20 and 10 < sum(text.endswith("X") for text in texts) < 35
    assert lookalike_patterns([model._replace(rows=("京A12345",))], rng) == []
