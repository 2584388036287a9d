"""What an attention decoder is taught: the next character, its row, and where to look for it."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from platewise.networks.sequences import Spelling
from platewise.text.steps import END
from platewise.training.reader.targets import ROW_BREAK, text_loss, without_break

_TINY = 1e-6
_IMPOSSIBLE = 5e3  # as a CTC loss


class Lesson(NamedTuple):
    """Texts in the order that one decoder spells them. Each field is (N, steps)."""

    classes: Tensor
    """Padded with `END`, of which there is at least one."""
    order: Tensor
    """Each character's place from the left."""
    upper: Tensor
    row_known: Tensor

    @property
    def previous(self) -> Tensor:
        return F.pad(self.classes[:, :-1], (1, 0), value=END)


def lesson(targets: Tensor, *, backwards: bool) -> Lesson:
    """From the CTC readers' targets, which may hold a row break."""
    classes = without_break(targets)
    lengths = (classes != END).sum(1, keepdim=True)
    steps = torch.arange(int(lengths.max()) + 1, device=targets.device).expand(len(targets), -1)
    spelt = steps < lengths
    order = torch.where(spelt, lengths - 1 - steps, steps) if backwards else steps
    has_break, break_at = (targets == ROW_BREAK).max(1, keepdim=True)
    return Lesson(classes.gather(1, order), order, order < break_at, spelt & has_break)


def spelling_loss(spelling: Spelling, lesson: Lesson) -> Tensor:
    """Minus the log probability of each text, up to its first `END`."""
    misses = F.cross_entropy(spelling.logits.float().flatten(0, 1), lesson.classes.flatten(), reduction="none")
    counted = F.pad(lesson.classes[:, :-1] != END, (1, 0), value=True)
    return (misses.view_as(counted) * counted).sum(1)


def row_loss(spelling: Spelling, lesson: Lesson) -> Tensor:
    misses = F.binary_cross_entropy_with_logits(spelling.upper.float(), lesson.upper.float(), reduction="none")
    return (misses * lesson.row_known).sum(1)


def attention_loss(spelling: Spelling, lesson: Lesson, places: Tensor) -> Tensor:
    """The cross-entropy of each layer's attention against `character_places`."""
    count, steps, _, keys = spelling.attention.shape
    # A decoder that sees whole columns finds both rows in each.
    wanted = places.reshape(count, steps, -1, keys).sum(2).take_along_dim(lesson.order[..., None], 1)
    return -(wanted * (spelling.attention.float() + _TINY).log().mean(2)).sum((1, 2))


def ctc_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """It is 0 for a text that is too long for the columns, which the decoders can still learn."""
    losses = text_loss(logits, targets)
    return losses * (losses < _IMPOSSIBLE)


def character_places(logits: Tensor, targets: Tensor, classes: Tensor) -> Tensor:
    """Where CTC finds each of `classes` (N, steps): shares (N, steps, 2, columns), which are all 0 for an `END`.

    Each character is made a class of its own. The gradient of the CTC loss is then a class's probability in a column,
    less the share of all alignments that put it there.
    """
    own = logits.detach().float().take_along_dim(F.pad(classes, (1, 0), value=END)[:, None, None], 3).requires_grad_()
    is_character = targets > END
    numbered = torch.where(is_character, is_character.cumsum(1), targets)
    losses = text_loss(own, numbered)
    (gradient,) = torch.autograd.grad(losses.sum(), own)
    shares = (own.detach().softmax(3) - gradient)[..., 1:].clamp(min=0).permute(0, 3, 1, 2)
    found = (classes != END) & (losses[:, None] < _IMPOSSIBLE) & gradient.flatten(1).any(1, keepdim=True)
    return shares / (shares.sum((2, 3), keepdim=True) + _TINY) * found[..., None, None]
