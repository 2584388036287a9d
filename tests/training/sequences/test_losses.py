import numpy as np
import pytest
import torch

from platewise.networks.sequences import Spelling
from platewise.text.alphabet import Alphabet
from platewise.training.reader.targets import encode
from platewise.training.sequences.losses import attention_loss, character_places, lesson, spelling_loss

ALPHABET = Alphabet("ABC")


def targets_of(*plates, split_known=True):
    return torch.from_numpy(np.stack([encode(rows, ALPHABET, split_known=split_known) for rows in plates]))


def ctc_logits(upper, lower):
    classes = torch.tensor([[[".ABC".index(char) for char in row] for row in (upper, lower)]])
    return torch.nn.functional.one_hot(classes, 4) * 20.0


def test_a_lesson_from_the_right_is_reversed_up_to_its_end():
    backwards = lesson(targets_of(["AB", "C"], ["CA"], []), backwards=True)
    assert backwards.classes.tolist() == [[3, 2, 1, 0], [1, 3, 0, 0], [0, 0, 0, 0]]
    assert backwards.previous.tolist() == [[0, 3, 2, 1], [0, 1, 3, 0], [0, 0, 0, 0]]
    assert backwards.upper[backwards.row_known].tolist() == [False, True, True, False, False]


def test_rows_are_not_taught_where_the_label_has_none():
    assert not lesson(targets_of(["ABC"], split_known=False), backwards=False).row_known.any()


def test_the_end_counts_once_and_padding_not_at_all():
    guessing = Spelling(torch.zeros(3, 4, 4), None, None)
    losses = spelling_loss(guessing, lesson(targets_of(["ABC"], ["A"], []), backwards=False))
    assert (losses / np.log(4)).tolist() == pytest.approx([4, 2, 1])


@pytest.mark.parametrize("split_known", [True, False])
def test_each_character_is_found_in_its_own_place(split_known):
    targets = targets_of(["B", "AA"], split_known=split_known)
    places = character_places(ctc_logits("..B..", "A...A"), targets, lesson(targets, backwards=False).classes)[0]
    assert places.round().nonzero().tolist() == [[0, 0, 2], [1, 1, 0], [2, 1, 4]]


def test_a_text_too_long_for_the_columns_has_no_places():
    targets = targets_of(["ABCABC"])
    assert not character_places(ctc_logits("...", "ABC"), targets, lesson(targets, backwards=False).classes).any()


def test_attention_is_held_to_the_places_in_its_own_order():
    targets = targets_of(["B", "A"])
    forwards, backwards = (lesson(targets, backwards=each) for each in (False, True))
    places = character_places(ctc_logits("..B", "A.."), targets, forwards.classes)
    looks = Spelling(None, None, torch.eye(3)[[2, 0, 1]][None, :, None])
    assert attention_loss(looks, forwards, places) < 0.01
    assert attention_loss(looks, backwards, places) > 10
