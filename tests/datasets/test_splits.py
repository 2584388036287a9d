from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from platewise.datasets.checking import shared_between_splits
from platewise.datasets.splits import assign_splits, for_testing, hold_out, select, train_and_val
from platewise.errors import OptionError
from tests.datasets.examples import sample

HUNDRED = [sample(index, f"AB{index}") for index in range(100)]


def splits(samples):
    return [one.split for one in samples]


@given(
    st.lists(
        st.tuples(st.lists(st.text("AO01", min_size=3, max_size=3), max_size=2), st.sampled_from(["", "", "g", "h"]))
    ),
    st.integers(0, 9),
)
def test_no_text_or_group_is_on_two_sides(labels, seed):
    samples = [sample(index, *texts, group=group) for index, (texts, group) in enumerate(labels)]
    assert shared_between_splits(assign_splits(samples, val=0.3, test=0.3, seed=seed)) == {}


def test_shares_are_met_and_depend_on_the_seed_but_not_the_order():
    first = splits(assign_splits(HUNDRED, val=0.1, test=0.2))
    assert Counter(first) == {"train": 70, "val": 10, "test": 20}
    assert splits(assign_splits(HUNDRED[::-1], val=0.1, test=0.2))[::-1] == first
    assert splits(assign_splits(HUNDRED, val=0.1, test=0.2, seed=1)) != first


def test_official_splits_are_kept_and_draw_in_what_shares_their_plates():
    official = [
        sample(i, f"OF{i}", split=split, source="public") for i, split in enumerate(["train"] * 20 + ["val", "test"])
    ]
    assigned = assign_splits([*official, sample("mine", "0F21")], val=0.5)
    assert splits(assigned) == [*splits(official), "test"]


def test_validation_comes_out_of_training_where_a_set_has_none():
    samples = [sample(index, split="train" if index < 20 else "test") for index in range(30)]
    train, val = train_and_val(samples, val=0.1)
    assert (len(train), len(val)) == (18, 2)
    assert all(int(one.image) < 20 for one in train + val)


def test_one_subset_is_held_out():
    samples = [sample(name, subset=name) for name in ("AC", "LE", "RP")]
    assert splits(hold_out(samples, "le")) == ["train", "test", "train"]
    with pytest.raises(OptionError, match="there are AC, LE, RP"):
        hold_out(samples, "XX")


def test_the_test_split_is_the_default_where_there_is_one():
    base, blur = sample(1, split="val", subset="base"), sample(2, split="test", subset="blur")
    assert for_testing([base, blur]) == [blur]
    assert for_testing([sample(3, split="train"), base]) == [base]
    assert for_testing([base, blur], ["Base"]) == [base]
    assert for_testing(HUNDRED) == HUNDRED


def test_a_smaller_pick_is_part_of_a_larger_one():
    few, more = select(HUNDRED, limit=10), select(HUNDRED, limit=30)
    assert (len(few), len(more)) == (10, 30)
    assert set(few) < set(more) != set(HUNDRED[:30])


@pytest.mark.parametrize("shares", [{"val": -0.1}, {"val": 0.5, "test": 0.5}, {"val": float("nan")}, {"test": 20}])
def test_senseless_shares(shares):
    with pytest.raises(OptionError):
        assign_splits(HUNDRED, **shares)
