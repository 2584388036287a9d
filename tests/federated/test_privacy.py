import math

import numpy as np
import pytest
from flwr.common import bytes_to_ndarray

from platewise.errors import ModelError
from platewise.federated.messages import CONTRIBUTE
from platewise.federated.plan import Plan
from platewise.federated.privacy import Privacy, epsilon, noise_for
from platewise.federated.weights import to_vector
from platewise.networks.registry import load_network
from tests.federated.test_rounds import once_at, vanish


@pytest.mark.parametrize("adaptive", [False, True])
@pytest.mark.parametrize("norm", [0, 0.5, 2, 1000])
def test_an_update_is_clipped_and_its_message_never_exceeds_the_sensitivity(adaptive, norm):
    privacy, update = Privacy(1e-6, adaptive=adaptive), np.full(100, norm / 10)
    message = privacy.protect(update, np.ones(100, bool), clip=2, sharers=4)
    assert np.linalg.norm(message) < 1.0001
    assert np.linalg.norm(privacy.read(message, 2)[0]) == pytest.approx(min(norm, 2), abs=1e-4)


def test_adaptive_clipping_finds_the_median_norm():
    privacy, clip = Privacy(1e-3, adaptive=True), 0.5
    for _ in range(150):
        messages = [
            privacy.protect(np.array([norm]), np.array([True]), clip, 5) for norm in (1.0, 2.0, 5.0, 20.0, 90.0)
        ]
        clip = privacy.read(np.mean(messages, axis=0), clip)[1]
    assert clip == pytest.approx(5, rel=0.05)


def test_epsilon_is_near_the_gaussian_mechanisms_exact_one():
    # 25 sums with noise 5 are one with noise 1, whose exact epsilon at this delta is 4.377 (Balle and Wang, 2018).
    assert 4.377 < epsilon({5.0: 25}, 1e-5) < 4.8
    assert 7.99 < epsilon({noise_for(8, 1e-5, 20): 20}, 1e-5) <= 8


@pytest.mark.parametrize(("secure", "deviation"), [(True, 3 * 0.5 / 4), (False, 3 * 0.5 / math.sqrt(4))])
def test_the_sites_add_the_noise_that_is_accounted_for(lab, secure, deviation):
    plan = Plan(steps=1, secure=secure, privacy=Privacy(noise=3.0, clip=0.5))
    links = lab.links()
    start = to_vector(lab.server(links).federation.choose_start().network)
    change = lab.run(links, plan).weights - start
    assert change.std() == pytest.approx(deviation, rel=0.05)
    assert f"epsilon {epsilon({3.0: 1}, 1e-5):.2f} at delta 1e-05" in (lab.folder / "out" / "README.md").read_text()
    state = load_network(lab.folder / "out")[0].state_dict()
    assert all((tensor > 0).all() for name, tensor in state.items() if name.endswith("running_var"))


def test_neither_statistics_nor_loss_nor_count_leave_bare(lab):
    links = lab.links(1)
    lab.run(links, Plan(steps=1, secure=False, privacy=Privacy(noise=1e-6, clip=1e-3)))
    content = dict(links[0].replies)[CONTRIBUTE].content
    vector = bytes_to_ndarray(content["fitres.parameters"]["0"].data)
    assert np.linalg.norm(vector) == pytest.approx(1, abs=1e-3) and vector[-1] == 0
    assert not content["fitres.metrics"] and content["fitres.num_examples"]["num_examples"] == 1


def test_a_model_too_noisy_to_export_is_explained_and_the_sites_still_finish(lab, monkeypatch):
    def refuse(*args):
        raise ModelError("the export differs")

    monkeypatch.setattr("platewise.federated.server.save_model", refuse)
    links = lab.links(1)
    with pytest.raises(ModelError, match=r"times as large as any update\. No model is written"):
        lab.run(links, Plan(steps=1, secure=False, privacy=Privacy(noise=1.0)))
    assert links[0].site.finished


def test_a_repeated_round_is_paid_for(lab):
    links, limit = lab.links(), epsilon({3.0: 2}, 1e-5)
    links[0].change_request = once_at("unmask", vanish)
    progress = lab.run(links, Plan(steps=1, privacy=Privacy(noise=3.0)), rounds=2, most_epsilon=limit)
    assert (progress.rounds, progress.sums) == (1, 2)
    assert "1 of 2 rounds are done" in lab.outcome and f"epsilon {limit:.2f}" in lab.outcome
