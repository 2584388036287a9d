import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from platewise.errors import OptionError
from platewise.text.alphabet import (
    BANGLA_DIGITS,
    BANGLA_LETTERS,
    BANGLA_WORDS,
    FOREIGN,
    HANZI,
    LATIN,
    UMLAUTS,
    Alphabet,
)
from platewise.text.formats import Formats, choose_regions
from platewise.text.patterns import SHAPES, all_regions, parse_pattern

WORLD = Formats()


@pytest.mark.parametrize(
    ("region", "text", "formatted"),
    [
        ("br", "ABC1234", "ABC-1234"),
        ("br", "ABC1D23", "ABC1D23"),
        ("fr", "AB123CD", "AB-123-CD"),
        ("gb", "BD51SMR", "BD51 SMR"),
        ("de", "TÜAB12", "TÜ AB 12"),
        ("pl", "WA1234C", "WA 1234C"),
        ("nl", "12XLP3", "12-XLP-3"),
        ("ru", "A123BC777", "A123BC 777"),
        ("in", "MH12DE1433", "MH 12 DE 1433"),
        ("in", "DL3CAB1234", "DL 3C AB 1234"),
        ("id", "B1234XYZ", "B 1234 XYZ"),
        ("vn", "59P112345", "59-P1 123.45"),
        ("cn", "京A12345", "京A·12345"),
        ("cn", "沪AD12345", "沪A·D12345"),
        ("bd", "ঢাকামেট্রোগ১২৩৪৫৬", "ঢাকা মেট্রো-গ ১২-৩৪৫৬"),
        ("tn", "123?4567", "123 ? 4567"),
        ("us-ca", "7ABC123", "7ABC123"),
    ],
)
def test_separators_are_restored(region, text, formatted):
    assert Formats([region]).match(text) == (region, formatted)


@pytest.mark.parametrize(
    ("region", "text"),
    [
        ("fr", "AO123CD"),  # France leaves out I, O and U
        ("de", "BAB012"),  # no leading zero
        ("in", "QX12DE1433"),  # no such state
        ("cn", "京A1234O"),
        ("es", "1234ABC"),  # no vowels
        ("br", "ABC123"),
        ("br", ""),
        ("br", "ABC1234" * 100),
    ],
)
def test_texts_that_a_country_never_issues(region, text):
    formats = Formats([region])
    assert formats.match(text) is None
    assert formats.likelihood(text) == 0


def test_likelihood_is_the_chance_of_the_text():
    assert Formats(["mt"]).likelihood("ABC123") == pytest.approx(1 / (26**3 * 10**3))
    assert sum(layout.share for layout in WORLD.layouts) == pytest.approx(1)


def test_the_world_prefers_the_usual_look_alike():
    assert WORLD.likelihood("MH01AB1234") > 100 * WORLD.likelihood("MHO1AB1234")


@pytest.mark.parametrize("typed", [["GB"], ["uk"], [" Uk, gb "], "gb"])
def test_codes_as_people_type_them(typed):
    assert [region.code for region in choose_regions(typed)] == ["gb"]


def test_groups_and_states():
    assert len(choose_regions(["eu"])) == 27
    assert len(choose_regions(["us"])) == 50 + 2  # with the capital, and the series that states share
    assert {region.code for region in choose_regions(["br,us-ca"])} == {"br", "us-ca"}
    assert all(region.code.startswith("ca-") for region in choose_regions(["ca"]))
    assert len({code[:2] for code in all_regions()}) > 130


@pytest.mark.parametrize(("typed", "advice"), [("Germany", "de (Germany)"), ("us-cal", "us-ca"), ("qq", "br, bw")])
def test_an_unknown_code_gets_advice(typed, advice):
    with pytest.raises(OptionError, match=re.escape(advice)):
        Formats([typed])


def test_the_data_uses_only_defined_sets_and_tokens_that_the_reader_knows():
    tokens = {*LATIN, *UMLAUTS, FOREIGN, *HANZI, *BANGLA_DIGITS, *BANGLA_LETTERS, *BANGLA_WORDS}
    alphabet = Alphabet(tokens)
    for region in all_regions().values():
        for series in region.series:
            names = set(re.findall("[A-Z]", re.sub(r"\[.*?\]|\(.*?\)", "", series.pattern)))
            assert names <= {*region.sets, "A"}, (region.code, series)
            assert series.shape in SHAPES
    seen = set()
    for layout in WORLD.layouts:
        for pick in range(max(map(len, layout.slots))):
            seen.update(alphabet.split("".join(slot[pick % len(slot)] for slot in layout.slots)))
    assert seen == tokens


EXPORTED = json.loads(json.dumps(WORLD.as_json()))


@given(st.sampled_from(WORLD.layouts).flatmap(lambda layout: st.tuples(*map(st.sampled_from, layout.slots))))
def test_a_plain_search_of_the_exported_layouts_agrees(characters):
    fitting = [
        (region, probability, template)
        for region, probability, slots, template in EXPORTED["layouts"]
        if len(slots) == len(characters)
        and all(char in EXPORTED["sets"][slot] for char, slot in zip(characters, slots, strict=True))
    ]
    text = "".join(characters)
    assert WORLD.likelihood(text) == pytest.approx(sum(probability for _, probability, _ in fitting), rel=1e-3)
    region, _, template = fitting[0]
    assert WORLD.match(text) == (region, template.replace("#", "{}").format(*text))


def test_a_users_pattern():
    shape, variants = parse_pattern("(AB|AC)-[1-3]{1,2} @us")
    assert shape == "us"
    assert variants == [(0.25, ("A", "BC", "123"), "##-#"), (0.75, ("A", "BC", "123", "123"), "##-##")]


@pytest.mark.parametrize(
    "typed",
    ["", "--", "ll-dd", "[A-", "(A|)", "[Z-A]", "D{3,1}", "D{12}", "D{1,9}" * 9, "L/L/L/L", "L@round", "D" * 30],
)
def test_bad_patterns_are_refused(typed):
    with pytest.raises(OptionError, match="the format"):
        parse_pattern(typed)
