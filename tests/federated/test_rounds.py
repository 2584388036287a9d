"""Aggregation, and what happens when a site or the server fails."""

import numpy as np
import pytest
from flwr.common import bytes_to_ndarray, ndarray_to_bytes

from platewise.errors import OptionError
from platewise.federated.errors import FederationError
from platewise.federated.local import LocalTraining
from platewise.federated.messages import CONTRIBUTE, TRAIN
from platewise.federated.plan import Plan
from platewise.federated.privacy import Privacy
from platewise.federated.weights import to_vector
from platewise.networks.registry import load_network
from tests.federated.parts import FILE_STEM, TEXT

PLAIN = Plan(steps=1, secure=False)


def plain_vector(reply):
    return bytes_to_ndarray(reply.content["fitres.parameters"]["0"].data)


def once_at(wanted, act):
    done = []

    def change(stage, message):
        if stage == wanted and not done:
            done.append(True)
            act(message)

    return change


def vanish(message):
    raise ConnectionResetError("gone")


def sites_by_round(progress):
    return [point["sites"] for point in progress.record.history[1:]]


def test_secure_aggregation_gives_the_mean_weighted_by_pictures_and_shows_no_update(lab):
    plain_links, secure_links = lab.links(), lab.links()
    start = to_vector(lab.server(plain_links).federation.choose_start().network)
    plain, secure = lab.run(plain_links, PLAIN, "plain"), lab.run(secure_links)

    updates = [plain_vector(dict(link.replies)[CONTRIBUTE])[:-1] for link in plain_links]
    wanted = start + np.average(updates, axis=0, weights=[2, 4, 6, 8])
    assert np.abs(wanted - start - np.mean(updates, axis=0)).max() > 1e-3
    np.testing.assert_allclose(plain.weights, wanted, rtol=0, atol=1e-12)
    np.testing.assert_allclose(secure.weights, wanted, rtol=0, atol=1e-6)
    np.testing.assert_allclose(to_vector(load_network(lab.folder / "out")[0]), wanted, rtol=0, atol=1e-5)

    reply = dict(secure_links[0].replies)["collect_masked_vectors"]
    masked = bytes_to_ndarray(reply.content["secaggplus_configs"]["masked_params"][1])
    assert abs(np.corrcoef(masked[:-1], updates[0])[0, 1]) < 0.1
    assert not any(reply.content.array_records.values())
    sent = ascii(
        [dict(record) for link in secure_links for _, reply in link.replies for record in reply.content.values()]
    )
    assert FILE_STEM not in sent and TEXT not in sent


def test_the_sites_learn_together_and_a_worse_model_is_not_kept(lab):
    plan = Plan(steps=10, tuning={"learning_rate": 0.02}, secure=False)
    learnt = lab.run(lab.links(2), plan, held_out=[lab.data], rounds=4).record
    assert learnt.baseline["held_out_dice"] < 0.4 and learnt.kept["held_out_dice"] > 0.7

    deafening = Plan(steps=1, secure=False, privacy=Privacy(noise=1.0))
    lab.run(lab.links(2), deafening, "spoilt", held_out=[lab.data], start=lab.folder / "out")
    assert "the model is unchanged" in lab.outcome and "times as large as any update" in lab.outcome
    kept, start = (to_vector(load_network(lab.folder / name)[0]) for name in ("spoilt", "out"))
    np.testing.assert_allclose(kept, start, atol=1e-6)


def test_the_schedule_runs_across_the_rounds(lab, monkeypatch):
    seen = []
    monkeypatch.setattr("platewise.training.recipe.rate_factor", lambda *place: seen.append(place) or 1.0)
    lab.run(lab.links(1), Plan(steps=2, secure=False), rounds=2)
    assert seen == [(0, 0), (1, 0.25), (2, 0.5), (3, 0.75)]


@pytest.mark.parametrize(
    ("stage", "sites", "repeated"),
    [(TRAIN, 3, False), ("share_keys", 4, True), ("collect_masked_vectors", 3, False), ("unmask", 4, False)],
)
def test_a_site_that_drops_out_does_not_spoil_the_sum(lab, stage, sites, repeated):
    links = lab.links()
    links[3].change_request = once_at(stage, vanish)
    progress = lab.run(links)
    assert sites_by_round(progress) == [sites] and lab.said("is repeated") == repeated
    if not repeated:
        np.testing.assert_allclose(progress.weights, lab.run(lab.links(sites), PLAIN, "plain").weights, atol=1e-6)


def test_a_site_keeps_its_own_nans_back(lab, monkeypatch):
    links, train = lab.links(), LocalTraining.train

    def diverge_at_west(self, *args):
        update, loss = train(self, *args)
        update[7] = np.nan if self is links[3].site._training else update[7]
        return update, loss

    monkeypatch.setattr(LocalTraining, "train", diverge_at_west)
    progress = lab.run(links)
    assert sites_by_round(progress) == [3] and np.isfinite(progress.weights).all()
    assert lab.said("sitting this round out: the update holds NaN")


@pytest.mark.parametrize(
    "damage", [lambda vector: vector * np.nan, lambda vector: vector[:1], lambda vector: vector + 1e6]
)
def test_the_server_leaves_out_a_bad_update_that_it_can_see(lab, damage):
    def spoil(reply):
        reply.content["fitres.parameters"]["0"].data = ndarray_to_bytes(damage(plain_vector(reply)))

    links = lab.links()
    links[3].change_reply = once_at(CONTRIBUTE, spoil)
    assert sites_by_round(lab.run(links, PLAIN)) == [3] and lab.said("west is left out: the update")


@pytest.mark.parametrize(
    ("damage", "sites", "words"),
    [
        (lambda masked: masked[:1], 3, "the update has the wrong shape"),
        (lambda masked: masked - 2**31, 4, "is repeated: the update is too large"),  # as Flower quantises a NaN
    ],
)
def test_a_bad_update_under_masks_is_caught_too(lab, damage, sites, words):
    def spoil(reply):
        arrays = reply.content["secaggplus_configs"]["masked_params"]
        arrays[1] = ndarray_to_bytes(damage(bytes_to_ndarray(arrays[1])))

    links = lab.links()
    links[3].change_reply = once_at("collect_masked_vectors", spoil)
    progress = lab.run(links)
    assert sites_by_round(progress) == [sites] and lab.said(words)
    assert progress.record.history[-1]["update_norm"] < 10


def test_a_round_that_keeps_failing_stops_the_run_which_then_resumes(lab):
    links, first = lab.links(2), lab.run(lab.links(2), PLAIN).weights
    links[0].change_request = lambda stage, message: stage == TRAIN and vanish(message)
    with pytest.raises(FederationError, match=r"round 2 failed 5 times.*only 1 of the 2"):
        lab.run(links, PLAIN, rounds=2)

    links = lab.links(2)
    assert lab.run(links, PLAIN, rounds=2).rounds == 2
    (sent,) = [message.content["platewise"]["weights"] for stage, message in links[0].requests if stage == TRAIN]
    assert sent == first.astype("<f4").tobytes()
    with pytest.raises(OptionError, match="another run, which differs in steps"):
        lab.run(links, Plan(steps=2, secure=False))


def test_a_failure_at_a_site_is_not_described_to_the_server(lab):
    link = lab.links(1)[0]
    for sample in lab.data.samples[:2]:
        object.__setattr__(sample, "image", f"{FILE_STEM}-lost.png")
    answer, replies = link.site.answer, []
    link.site.answer = lambda request: replies.append(answer(request)) or replies[-1]
    with pytest.raises(FederationError, match="north"):
        lab.run([link], PLAIN)
    assert lab.said(FILE_STEM) and b"it has stopped" in replies[0] and FILE_STEM.encode() not in replies[0]


def test_a_run_cut_below_the_rounds_that_are_done_counts_those(lab):
    lab.run(lab.links(1), Plan(steps=1, secure=False), rounds=2)
    lab.run(lab.links(1), Plan(steps=1, secure=False), rounds=1)
    assert lab.outcome.startswith("2 of 2 rounds")
