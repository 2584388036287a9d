import pytest
import torch

from platewise.networks.row_reader import RowReader
from platewise.training.optimisers import muon_with_adamw, orthogonalise


@pytest.mark.parametrize("shape", [(3, 16, 48), (3, 48, 16)])
def test_orthogonalising_evens_out_singular_values(shape):
    matrices = torch.randn(shape, generator=torch.Generator().manual_seed(0)) * torch.logspace(-2, -1, shape[2])
    values = torch.linalg.svdvals(orthogonalise(matrices))
    assert values.min() > 0.6 and values.max() < 1.25


def test_each_trainable_weight_has_exactly_one_optimiser():
    network = RowReader(classes=20)
    network.features[0].requires_grad_(False)
    groups = [group for each in muon_with_adamw(network, network.classes) for group in each.param_groups]
    held = sorted(id(weight) for group in groups for weight in group["params"])
    assert held == sorted(id(weight) for weight in network.parameters() if weight.requires_grad)
