import pytest
import torch

from platewise.training.masks import dice_loss, overlap_figures

FOUND = torch.tensor([[[0.8, 0.6]], [[0.0, 0.9]]])
WANTED = torch.tensor([[[1.0, 0.0]], [[0.0, 0.0]]])


@pytest.mark.parametrize(
    ("options", "dice"),
    [
        ({}, (2.6 / 3.4 + 1 / 1.9) / 2),
        ({"pooled": True, "smoothing": 0}, 1.6 / 3.3),
        ({"pooled": True, "smoothing": 0, "squared": True}, 1.6 / 2.81),
    ],
)
def test_dice_loss_worked_by_hand(options, dice):
    assert float(dice_loss(FOUND, WANTED, **options)) == pytest.approx(1 - dice)


def test_figures_count_only_pictures_with_plates():
    assert overlap_figures(FOUND, WANTED) == pytest.approx({"held_out_dice": 2 / 3, "held_out_iou": 1 / 2})
    assert overlap_figures(FOUND[1:], WANTED[1:]) == {}
