"""A site has the last word: it stops before it sends anything that its user did not agree to."""

import pytest
from flwr.app import Message, RecordDict

from platewise.errors import OptionError
from platewise.federated.consent import Consent
from platewise.federated.errors import FederationError
from platewise.federated.masking import threshold_for
from platewise.federated.messages import CONTRIBUTE, ENROL, TRAIN, from_bytes, to_bytes
from platewise.federated.plan import Plan
from platewise.federated.privacy import Privacy
from platewise.federated.randomness import masks


def test_two_sites_need_the_word_of_the_server_and_of_each_site(lab):
    with pytest.raises(OptionError, match="--no-secure-aggregation"):
        lab.run(lab.links(2))
    with pytest.raises(FederationError, match="join with --no-secure-aggregation"):
        lab.run(lab.links(2, consent=Consent()), Plan(steps=1, secure=False))


def test_a_site_can_demand_privacy_and_its_limit_outlasts_runs(lab):
    consent, plan = Consent(True, most_epsilon=5), Plan(steps=1, secure=False, privacy=Privacy(noise=1.0))
    with pytest.raises(FederationError, match="demands differential privacy"):
        lab.run(lab.links(1, consent=consent), Plan(steps=1, secure=False))
    lab.run(lab.links(1, consent=consent), plan)
    with pytest.raises(FederationError, match="over --max-epsilon 5"):
        lab.run(lab.links(1, consent=consent), plan, "another")


def test_a_server_cannot_come_back_with_other_terms(lab):
    links = lab.links(1)
    lab.run(links, Plan(steps=1, secure=False, privacy=Privacy(noise=1.0)))
    with pytest.raises(FederationError, match="other settings"):
        lab.run(links, Plan(steps=1, secure=False), "another")


def test_a_server_cannot_name_code_to_run(lab):
    def rename(stage, message):
        fields = message.content["platewise"]
        fields["spec"] = fields["spec"].replace(b'"unet"', b'"os:system"')

    links = lab.links(3)
    links[0].change_request = rename
    with pytest.raises(FederationError, match="unknown model 'os:system'"):
        lab.run(links)


def test_an_update_is_given_once(lab):
    links = lab.links(1)
    lab.run(links, Plan(steps=1, secure=False))
    with pytest.raises(FederationError, match="twice"):
        links[0].call(to_bytes(dict(links[0].requests)[CONTRIBUTE]))


def settings(message):
    return message.content["secaggplus_configs"]


def drop_masks(message):
    del message.content["secaggplus_configs"]


def respell(message):
    message.metadata.message_type = "train.default"


def swap_keys(message):
    settings(message)["6"] = settings(message)["6"][::-1]


@pytest.mark.parametrize(
    ("stage", "breach", "words"),
    [
        ("setup", drop_masks, "without masks"),
        ("setup", respell, "without masks"),
        ("setup", lambda message: settings(message).update(threshold=2), "too few sites"),
        ("setup", lambda message: settings(message).update(mod_range=2**31), "weaker masks"),
        ("setup", lambda message: settings(message).update(max_weight=1e9), "no site signed"),
        ("setup", lambda message: settings(message).update(max_weight=1.0), "distorted sum"),
        (TRAIN, lambda message: message.content["platewise"].update(clip=1e-9), "no site signed"),
        ("share_keys", swap_keys, "no site signed"),
        ("collect_masked_vectors", lambda message: settings(message).update(srcs=[4, 4, 4]), "held back"),
        ("unmask", lambda message: settings(message).update(dead_nids=[4]), "unmask one site"),
    ],
)
def test_a_server_that_breaks_secure_aggregation_is_left(lab, stage, breach, words):
    links = lab.links()
    links[0].change_request = lambda now, message: now == stage and breach(message)
    with pytest.raises(FederationError, match=f"broke the rules.*{words}"):
        lab.run(links)
    enrol = Message(RecordDict(), links[0].number, ENROL)
    stopped = [link.site for link in links if link.site.failure]
    assert from_bytes(stopped[0].answer(to_bytes(enrol))).has_error()


def test_no_threshold_lets_a_server_collect_all_of_one_sites_secrets():
    for sites in range(3, 200):
        threshold = threshold_for(sites)
        shares_needed, shares_on_offer = (sites - 1) * threshold, sites * (sites - threshold)
        assert threshold <= sites and shares_needed > shares_on_offer


def test_flowers_masks_use_the_whole_seed():
    from flwr.client.mod import secaggplus_mod
    from flwr.server.workflow import SecAggPlusWorkflow

    from platewise.federated import summing  # noqa: F401

    for function in (secaggplus_mod, SecAggPlusWorkflow.unmask_stage):
        assert function.__globals__["pseudo_rand_gen"] is masks
    alike_when_folded = [masks(word * 8, 2**48, [(4,)])[0] for word in (b"aaaa", b"bbbb")]
    assert (alike_when_folded[0] != alike_when_folded[1]).all()
