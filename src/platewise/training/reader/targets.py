"""CTC over the reader's two rows, for texts whose split into rows is known and for those whose split is not."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from platewise.networks.row_reader import COLUMNS
from platewise.text.alphabet import BLANK, Alphabet

ROW_BREAK = -1
LONGEST_ROW = COLUMNS // 2  # even a run of one character, with a blank after each, then fits
LONGEST_TEXT = 2 * LONGEST_ROW
TARGET_LENGTH = LONGEST_TEXT + 1
_NEVER = -1e4  # as a log probability; minus infinity would make the gradient NaN


def encode(rows: Sequence[str], alphabet: Alphabet, *, split_known: bool = True) -> NDArray[np.int64]:
    """Classes padded with blanks. A one-row plate belongs in the second row; three rows may break anywhere."""
    encoded = [alphabet.encode(row) for row in rows]
    classes = [value for row in encoded for value in row]
    if split_known and len(rows) <= 2 and all(len(row) <= LONGEST_ROW for row in encoded):
        classes.insert(len(encoded[0]) if len(rows) == 2 else 0, ROW_BREAK)
    return np.array(classes + [BLANK] * (TARGET_LENGTH - len(classes)), np.int64)


def text_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Minus the log probability of each target, for logits (N, 2, columns, classes).

    The rows are joined by a column that can only be a blank or a row break, and no other column can be a break. So a
    target with a break is held to its rows, and one without may spread over both.
    """
    count, _, _, classes = logits.shape
    top, bottom = F.pad(logits.float().log_softmax(3), (0, 1), value=_NEVER).unbind(1)
    joint = top.new_full((count, 1, classes + 1), _NEVER)
    joint[..., BLANK] = joint[..., classes] = 0
    columns = torch.cat([top, joint, bottom], 1).transpose(0, 1)
    lengths = (targets != BLANK).sum(1).tolist()
    targets = torch.where(targets == ROW_BREAK, classes, targets)[:, : max(1, *lengths)]
    return F.ctc_loss(columns, targets, [len(columns)] * count, lengths, reduction="none", zero_infinity=True)  # type: ignore[arg-type]


def greedy_targets(logits: Tensor) -> Tensor:
    """The likeliest class of each column, collapsed into targets with a row break."""
    best = collapsed(logits)
    joined = torch.cat([best[:, 0], torch.full_like(best[:, 0, :1], ROW_BREAK), best[:, 1]], 1)
    return packed(joined)[:, :TARGET_LENGTH]


def collapsed(logits: Tensor) -> Tensor:
    """The likeliest class of each column, with a blank in place of each repeat."""
    best = logits.argmax(-1)
    return best * (best != F.pad(best, (1, 0))[..., :-1])


def without_break(targets: Tensor) -> Tensor:
    return packed(targets.clamp(min=BLANK))


def packed(classes: Tensor) -> Tensor:
    """Move each line's blanks to its end."""
    return classes.gather(1, (classes == BLANK).byte().argsort(dim=1, stable=True))
