import pytest
import torch
from transformers import SamConfig, SamModel

from platewise.errors import ModelError, OptionError
from platewise.networks.samlp import DEVIATION_RGB, MEAN_RGB, Prompt, SamLP


def trained(network):
    return {name: weight for name, weight in network.named_parameters() if weight.requires_grad}


@pytest.mark.parametrize(("adapt", "count"), [("both", 171_008), ("encoder", 147_456), ("decoder", 23_552)])
def test_vit_b_trains_as_many_parameters_as_in_the_paper(adapt, count, base, monkeypatch):
    monkeypatch.setattr(SamModel, "from_pretrained", lambda *_, **__: (SamModel(SamConfig()), {"missing_keys": ()}))
    with torch.device("meta"):
        weights = trained(SamLP(str(base), 1024, adapt=adapt))
    assert sum(weight.numel() for weight in weights.values()) == count
    assert {name.split(".")[-4] for name in weights} == {"q_proj", "v_proj"}


def test_a_new_adapter_leaves_sam_as_it_was(base):
    pixels, box = torch.rand(1, 3, 128, 128) * 255, torch.tensor([[10.0, 20, 90, 70]])
    normalised = (pixels - torch.tensor(MEAN_RGB)[:, None, None]) / torch.tensor(DEVIATION_RGB)[:, None, None]
    expected = SamModel.from_pretrained(base)(normalised, input_boxes=box[None] - 0.5)
    network = SamLP(str(base), 128)
    logits, ious = network.decode(network.embed(pixels), Prompt(boxes=box))
    torch.testing.assert_close((logits, ious), (expected.pred_masks[:, 0], expected.iou_scores[:, 0]))


def test_checkpointing_keeps_less_and_gives_the_same_gradients(base):
    network, pixels, runs = SamLP(str(base), 96).train(), torch.rand(2, 3, 96, 96) * 255, []
    for _ in range(2):
        kept = []
        network.zero_grad()
        with torch.autograd.graph.saved_tensors_hooks(lambda one, kept=kept: kept.append(one) or one, lambda one: one):
            logits, _ = network(pixels)
        logits.sum().backward()
        runs.append((len(kept), {name: weight.grad for name, weight in trained(network).items()}))
        network.save_memory()
    assert logits.shape == (2, 3, 24, 24)
    assert runs[1][0] < runs[0][0]
    torch.testing.assert_close(runs[0][1], runs[1][1])


def test_it_trains_in_mixed_precision(base):
    network = SamLP(str(base), 64)
    with torch.autocast("cpu", torch.bfloat16):
        logits, _ = network(torch.rand(1, 3, 64, 64) * 255)
    logits.sum().backward()
    assert logits.dtype == torch.float32
    assert all(weight.grad.isfinite().all() for weight in trained(network).values())


def test_bad_bases_and_sizes_are_refused(base, tmp_path):
    with pytest.raises(ModelError, match="no such model folder"):
        SamLP(str(tmp_path / "missing"), 64)
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    with pytest.raises(ModelError, match="'bert'"):
        SamLP(str(tmp_path), 64)
    with pytest.raises(OptionError, match="multiple of 16"):
        SamLP(str(base), 100)
