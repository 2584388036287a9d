import pytest

from platewise import OptionError
from platewise.text.hypothesis import Hypothesis
from platewise.text.ranking import Ranking


def best(ranking, **probabilities):
    return ranking.rank([Hypothesis((text,), probability) for text, probability in probabilities.items()])[0].text


def test_a_region_settles_a_close_call():
    assert best(Ranking("br"), ABC123B=0.55, ABC1238=0.45) == "ABC1238"


def test_a_text_of_any_length_is_ranked():
    assert best(Ranking(), **{"A" * 300: 0.6, "B" * 300: 0.4}) == "A" * 300


def test_a_region_does_not_overrule_clear_evidence():
    assert best(Ranking("br"), ABC123B=0.95, ABC1238=0.05) == "ABC123B"


def test_a_region_settles_look_alikes_and_keeps_the_rows():
    [ranked] = Ranking("br").rank([Hypothesis(("A0C", "I234"), 0.99)])
    assert ranked.rows == ("AOC", "1234")


def test_a_pattern_settles_look_alikes():
    assert best(Ranking(pattern=r"[a-z]{2}\d{3}"), A0123=0.99) == "AO123"


def test_the_worlds_formats_are_a_weak_prior():
    assert best(Ranking(), MH2QBN3525=0.6, MH20BN3525=0.4) == "MH20BN3525"
    assert best(Ranking(), MH2QBN3525=0.96, MH20BN3525=0.04) == "MH2QBN3525"


def test_ranking_keeps_the_total_probability():
    ranked = Ranking("br").rank([Hypothesis(("ABC123B",), 0.2), Hypothesis(("ABC1238",), 0.1)])
    assert sum(hypothesis.probability for hypothesis in ranked) == pytest.approx(0.3)


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"strict": True}, "needs a region"), ({"pattern": "("}, "not a regular"), ({"regions": "xx"}, "unknown region")],
)
def test_bad_options(options, cause):
    with pytest.raises(OptionError, match=cause):
        Ranking(**options)
