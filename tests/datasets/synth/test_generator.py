import pickle

import numpy as np
import pytest

from platewise.datasets.synth import PlateGenerator
from platewise.datasets.synth.canvas import PLATE_AREA
from platewise.datasets.synth.font_files import render_font
from platewise.datasets.synth.stroke_fonts import StrokeFont
from platewise.errors import DataError, OptionError
from platewise.text.alphabet import LATIN
from platewise.text.glyphs import CAP_HEIGHT, PADDING
from tests.datasets.synth.drawing import draw, share_read


def test_plates_are_opaque_on_a_clear_canvas(world):
    for plate in draw(world, 400):
        assert plate.rgba.shape == (96, 208, 4)
        assert plate.rgba[PLATE_AREA][..., 3].min() == 255
        assert plate.rgba[0, :, 3].max() == 0
        assert 0.8 < plate.aspect < 5.1


def test_the_seed_alone_decides_also_after_pickling(world):
    first, again, other = draw(world, 30, 5), draw(pickle.loads(pickle.dumps(world)), 30, 5), draw(world, 30, 6)
    assert all(np.array_equal(a.rgba, b.rgba) and a.rows == b.rows for a, b in zip(first, again, strict=True))
    assert not {plate.text for plate in first} & {plate.text for plate in other}


@pytest.mark.parametrize("region", ["eu", "us", "br", "cn", "bd"])
def test_the_pictures_show_their_labels(pipeline, region):
    assert share_read(pipeline, draw(PlateGenerator([region]), 40)) >= 0.75


@pytest.mark.parametrize("region", ["cn", "bd", "fr"])
def test_the_pictures_show_their_labels_with_an_atlas(pipeline, shared, region):
    generator = PlateGenerator([region], atlas=shared / "prototype" / "glyphs.npz")
    assert share_read(pipeline, draw(generator, 40)) >= 0.75


@pytest.mark.parametrize("pattern", ["L", "D/D/D", "A{9}A{9}", "?", "*L*", "/LL-/", "(ঢাকা)/[০-৯]", "(ঢাকা)", "ÄÖ|京"])
def test_odd_patterns_can_be_drawn(pattern):
    for plate in draw(PlateGenerator(patterns=[pattern]), 40):
        assert plate.text
        assert plate.rgba[PLATE_AREA].std() > 0


@pytest.mark.parametrize("number", range(8))
def test_stroke_glyphs_stand_on_the_line(number):
    font = StrokeFont(number)
    assert set(font) == set(LATIN)
    for char in set(LATIN) - {"Q"}:
        rows = np.flatnonzero(font[char].max(1) > 127)
        assert (rows[0], rows[-1]) == pytest.approx((PADDING, PADDING + CAP_HEIGHT - 1), abs=2), char


def test_a_font_file_gives_only_the_glyphs_that_it_has(font_folder):
    assert set(render_font(font_folder / "Aileron.TTF", ["A", "7", "京", "Ж", "ঢাকা"])) == {"A", "7"}


def test_the_users_fonts_are_used(font_folder):
    plain, with_font = (draw(PlateGenerator(["fr"], fonts=fonts), 1, 3)[0] for fonts in ([], [font_folder]))
    assert plain.text == with_font.text
    assert not np.array_equal(plain.rgba, with_font.rgba)


def test_a_new_alphabet_needs_a_font_that_has_it(font_folder):
    with pytest.raises(OptionError, match="no font has Б Ж"):
        PlateGenerator(patterns=["[БЖ]DD"], fonts=[font_folder])


def test_bad_fonts_and_atlases_are_named(tmp_path):
    with pytest.raises(DataError, match="nowhere: does not exist"):
        PlateGenerator(fonts=[tmp_path / "nowhere"])
    with pytest.raises(DataError, match="has no font file"):
        PlateGenerator(fonts=[tmp_path])
    (tmp_path / "broken.ttf").write_text("not a font")
    with pytest.raises(DataError, match=r"broken\.ttf: not a font"):
        PlateGenerator(fonts=[tmp_path])
    with pytest.raises(DataError, match=r"broken\.ttf: not a glyph atlas"):
        PlateGenerator(atlas=tmp_path / "broken.ttf")
