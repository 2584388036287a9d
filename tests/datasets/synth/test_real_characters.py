import numpy as np
import pytest

from platewise.datasets.synth import PlateGenerator, cut_out, harvest
from platewise.datasets.synth.dice import Dice
from platewise.datasets.synth.segmentation import find_characters
from platewise.imaging.geometry import box_to_quad
from platewise.text.glyphs import render_text
from tests.datasets.synth.drawing import draw, share_read


def lettered(text, label=None, dark=True):
    ink = np.pad(render_text(" ".join(text), 64), 10)
    rgb = np.dstack([~ink if dark else ink] * 3)
    return cut_out(rgb, box_to_quad([0, 0, *ink.shape[::-1]]), (label or text,))


@pytest.fixture(scope="module")
def plates():
    rng = np.random.default_rng(0)
    return [lettered("".join([*rng.choice(list("AEKPX"), 3), *rng.choice(list("23457"), 3)])) for _ in range(30)]


@pytest.mark.parametrize("dark", [True, False])
def test_characters_are_found_from_left_to_right(dark):
    boxes = [character.box for character in find_characters(lettered("AKX247", dark=dark))]
    assert len(boxes) == 6
    assert boxes == sorted(boxes)


def test_a_text_of_another_length_gives_none():
    assert find_characters(lettered("AKX247", label="AKX24")) == []


def test_a_wrong_label_is_left_out(plates):
    wrong = lettered("AKX247", label="AKX243")
    assert len(harvest([*plates, wrong], ["a"] * 31, np.random.default_rng(0))) == 30


def test_nothing_to_harvest_is_falsy():
    assert not harvest([], [], np.random.default_rng(0))
    assert not harvest([lettered("京A12345")], ["a"], np.random.default_rng(0))


def test_reassembled_plates_show_their_new_texts(plates, pipeline):
    rng = np.random.default_rng(0)
    real = harvest(plates[:1], ["a"], rng)
    made = [real.reassemble(rng) for _ in range(30)]
    assert len({plate.text for plate in made}) > 8
    assert all(plate.text[:3].isalpha() and plate.text[3:].isdigit() for plate in made)
    assert share_read(pipeline, made) >= 0.9


def test_real_fonts_lack_unseen_characters_which_other_fonts_supply(plates, pipeline):
    rng = np.random.default_rng(0)
    real = harvest(plates, ["a"] * 30, rng)
    assert set(real.font(Dice(rng))) == set("AEKPX23457")
    assert share_read(pipeline, draw(PlateGenerator(["mt"], real=real, reassembled=0), 40)) >= 0.75
