"""The shipped models and SamLP's adapter can be federated too."""

import numpy as np
import pytest
import torch

from platewise.datasets.loading import load_dataset
from platewise.federated.consent import Consent
from platewise.federated.errors import FederationError
from platewise.federated.plan import Plan
from platewise.federated.privacy import Privacy
from platewise.networks.registry import load_network
from platewise.reading.folders import SHIPPED
from tests.federated.parts import WatchedLink
from tests.training.made import draw_crops


def changed(folder, start):
    before = start.state_dict()
    after = load_network(folder)[0].state_dict()
    return {name for name in after if not torch.allclose(after[name], before[name], rtol=1e-6, atol=1e-6)}


def test_the_readers_alphabet_and_frozen_parts_stay_as_they_are(lab):
    texts = iter(["Ж123", "AB123", "CD456", "EF789"])
    draw_crops(lab.folder / "crops", 4, spell=lambda text: next(texts))
    link = WatchedLink(lab.site("north", load_dataset(lab.folder / "crops")))
    plan = Plan(steps=1, tuning={"batch": 3}, secure=False, privacy=Privacy(noise=0.01))
    lab.run([link], plan, model="row-reader", design={})

    start, spec = load_network(SHIPPED / "reader")
    assert load_network(lab.folder / "out")[1] == spec and lab.said("characters that the shared reader lacks: Ж")
    names = changed(lab.folder / "out", start)
    assert "classes.weight" in names
    assert not [name for name in names if name.startswith("features.0.") or "running_" in name]


def test_a_server_without_pictures_still_gets_a_separable_reader_that_can_be_exported(lab):
    draw_crops(lab.folder / "crops", 2)
    link = WatchedLink(lab.site("north", load_dataset(lab.folder / "crops")))
    plan = Plan(steps=1, tuning={"batch": 2, "synthetic": 0}, secure=False)
    lab.run([link], plan, model="separable-ctc", design={"width": 0.1})
    assert load_network(lab.folder / "out")[0].graphs()


def test_the_detector_is_fine_tuned_and_the_site_gets_it(lab):
    link = WatchedLink(lab.site("north", out=lab.folder / "own"))
    lab.run([link], Plan(steps=2, tuning={"batch": 1}, secure=False), model="cell-detector", design={})
    assert changed(lab.folder / "out", load_network(SHIPPED / "detector")[0])
    assert not changed(lab.folder / "own", load_network(lab.folder / "out")[0])
    assert "the shipped model" in (lab.folder / "own" / "README.md").read_text()


def test_only_samlps_adapter_travels_and_the_site_names_the_base(lab):
    tiny = pytest.importorskip("tests.sam.tiny")
    base = str(tiny.save_tiny_sam(lab.folder / "sam"))
    plan, model = Plan(steps=1, secure=False), {"model": "samlp", "design": {"base": base, "input_size": tiny.SIDE}}
    with pytest.raises(FederationError, match="with --base"):
        lab.run(lab.links(1), plan, **model)

    links = lab.links(1, consent=Consent(True, base=base))
    server = lab.server(links, plan, **model)
    server.run()
    adapter = load_network(lab.folder / "out")[0].adapted_state()
    assert len(server.progress.weights) == sum(tensor.numel() for tensor in adapter.values())
    assert any(np.any(tensor.numpy()) for name, tensor in adapter.items() if "lora_B" in name)

    other = tiny.SamModel.from_pretrained(base)
    other.vision_encoder.neck.conv1.weight.data *= 2
    other.save_pretrained(lab.folder / "other")
    with pytest.raises(FederationError, match="another pretrained network"):
        lab.run(lab.links(1, consent=Consent(True, base=str(lab.folder / "other"))), plan, "again", **model)
