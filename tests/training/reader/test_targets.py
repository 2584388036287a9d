import numpy as np
import pytest
import torch

from platewise.text.alphabet import LATIN, Alphabet
from platewise.training.reader.targets import LONGEST_TEXT, encode, greedy_targets, text_loss

ALPHABET = Alphabet(LATIN)


def saying(top, bottom):
    """Logits that are sure of each column; a space is a blank."""
    classes = [[0 if char == " " else ALPHABET.encode(char)[0] for char in row.ljust(32)] for row in (top, bottom)]
    return torch.nn.functional.one_hot(torch.tensor([classes]), len(LATIN) + 1) * 30.0


def likelihood(logits, *rows, **options):
    return float((-text_loss(logits, torch.from_numpy(encode(rows, ALPHABET, **options))[None])).exp())


@pytest.mark.parametrize(
    ("rows", "split_known", "expected"),
    [
        (("AB", "12"), True, 1),
        (("AB1", "2"), True, 0),
        (("AB12",), True, 0),
        (("AB12",), False, 1),
        (("A", "B", "12"), True, 1),
        (("AB13",), False, 0),
        ((), True, 0),
    ],
)
def test_a_known_split_binds_and_an_unknown_one_does_not(rows, split_known, expected):
    assert likelihood(saying("AA B", " 1 2"), *rows, split_known=split_known) == pytest.approx(expected, abs=1e-3)


def test_a_character_may_end_one_row_and_begin_the_next():
    assert likelihood(saying("A7".rjust(32), "7B"), "A77B", split_known=False) == pytest.approx(1, abs=1e-3)


def test_the_longest_text_is_kept_whole():
    assert likelihood(saying("1 " * 16, "1 " * 16), "1" * LONGEST_TEXT) == pytest.approx(1, abs=1e-3)
    assert likelihood(saying("1 " * 16, "1 " * 15), "1" * LONGEST_TEXT) < 1e-3


def test_loss_and_gradient_are_those_of_plain_ctc_on_each_row():
    logits = torch.randn(1, 2, 32, len(LATIN) + 1, generator=torch.Generator().manual_seed(0), requires_grad=True)
    ours = text_loss(logits, torch.from_numpy(encode(("AB", "112"), ALPHABET))[None]).sum()
    columns = logits[0].log_softmax(2).transpose(0, 1)
    plain = torch.nn.functional.ctc_loss(columns, torch.tensor(ALPHABET.encode("AB112")), [32, 32], [2, 3], 0, "sum")
    torch.testing.assert_close(ours, plain)
    torch.testing.assert_close(*(torch.autograd.grad(loss, logits)[0] for loss in (ours, plain)), atol=1e-3, rtol=0)


def test_greedy_targets_are_what_a_label_would_give():
    assert np.array_equal(greedy_targets(saying("AA B", "B 1 11"))[0], encode(("AB", "B11"), ALPHABET))
