import csv
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from platewise.errors import ModelError
from platewise.training.loop import LoopSettings, fit
from platewise.training.schedule import Budget, rate_factor
from tests.training import toy
from tests.training.toy import Toy, train_into


def weights(folder, rank=0):
    return load_file(folder / f"rank{rank}.safetensors")["weight"]


def curve(folder):
    with (folder / "curves.csv").open() as file:
        return [(int(row["step"]), row.get("square_loss")) for row in csv.DictReader(file)]


def test_it_learns_and_leaves_the_validated_weights_in_the_network():
    recipe = Toy()
    record = fit(recipe, LoopSettings(Budget(steps=150)))
    assert record.baseline["fit"] < 0.6 < 0.9 < record.kept["fit"]
    with torch.no_grad():
        assert recipe.validate(recipe.network) == pytest.approx(record.kept)


@pytest.mark.parametrize(
    ("budget", "steps"),
    [(Budget(steps=7), 7), (Budget(epochs=3), 30), (Budget(epochs=1, steps=99), 10), (Budget(minutes=1e-9), 1)],
)
def test_it_stops_at_the_first_limit(budget, steps):
    record = fit(Toy(), LoopSettings(budget))
    assert (record.step, record.progress) == (steps, 1)


def test_the_rate_rises_and_then_falls_to_almost_nothing():
    rates = [rate_factor(step, step / 1000) for step in range(1000)]
    peak = rates.index(max(rates))
    assert rates[:peak] == sorted(rates[:peak]) and rates[peak:] == sorted(rates[peak:], reverse=True)
    assert 0 < rates[0] < 0.01 and 0 < rates[-1] < 0.01 and rates[peak] > 0.9


def test_the_seed_alone_decides_the_result(tmp_path):
    for name, settings in {"plain": {}, "workers": {"workers": 2}, "other": {"seed": 1}}.items():
        train_into(tmp_path / name, 20, **settings)
    assert torch.equal(weights(tmp_path / "plain"), weights(tmp_path / "workers"))
    assert not torch.equal(weights(tmp_path / "plain"), weights(tmp_path / "other"))


def test_a_killed_run_ends_as_if_it_had_not_been(tmp_path):
    killed, whole = tmp_path / "killed", tmp_path / "whole"
    with subprocess.Popen([sys.executable, toy.__file__, killed, "200"]) as process:
        while process.poll() is None and not ((killed / "curves.csv").exists() and curve(killed)[-1][0] >= 20):
            time.sleep(0.005)
        process.kill()
    steps = []
    train_into(killed, 200, show=lambda record: steps.append(record.step))
    train_into(whole, 200)
    assert 20 <= steps[0] < 200
    assert torch.equal(weights(killed), weights(whole))
    assert curve(killed)[-20:] == curve(whole)[-20:]


def test_a_pause_keeps_the_place_in_the_schedule(tmp_path):
    first = train_into(tmp_path / "sliced", 4, pause_after_minutes=0)
    assert (first.step, first.progress) == (1, 0.25)
    for _ in range(4):  # the last finds nothing left to do
        last = train_into(tmp_path / "sliced", 4, pause_after_minutes=0)
    train_into(tmp_path / "whole", 4)
    assert last.step == 4
    assert torch.equal(weights(tmp_path / "sliced"), weights(tmp_path / "whole"))


def test_weights_that_validate_worse_than_the_start_are_refused_unless_asked_for(tmp_path):
    class Misled(Toy):
        def validate(self, network):
            return {"fit": 1 - super().validate(network)["fit"]}

    recipe, journal = Misled(), toy.RunFolder(tmp_path, {}, lambda record: None)
    record = fit(recipe, LoopSettings(Budget(steps=100)), journal)
    assert record.kept_step == 0 and "unchanged" in record.outcome()
    assert torch.equal(recipe.network[0].weight, Toy().network[0].weight)

    recipe = Misled()
    assert fit(recipe, LoopSettings(Budget(steps=100), keep_last=True), journal).kept_step == 100
    assert not torch.equal(recipe.network[0].weight, Toy().network[0].weight)


def test_frozen_parameters_stay_and_are_not_in_the_checkpoint(tmp_path):
    recipe = Toy()
    recipe.network[0].requires_grad_(False)
    fit(recipe, LoopSettings(Budget(steps=30)), toy.RunFolder(tmp_path, {}, lambda record: None))
    assert torch.equal(recipe.network[0].weight, Toy().network[0].weight)
    saved = load_file(tmp_path / "checkpoint.safetensors")
    assert "live/3.weight" in saved and "live/0.weight" not in saved


@pytest.mark.parametrize("every", [1, 5])
def test_a_rare_nan_is_skipped_and_a_lasting_one_stops_the_run(every):
    class Unsteady(Toy):
        calls = 0

        def losses(self, forward, batch, average):
            self.calls += torch.is_grad_enabled()
            spoilt = torch.is_grad_enabled() and self.calls % every == 0
            return {"square": super().losses(forward, batch, average)["square"] * (torch.nan if spoilt else 1)}

    if every == 1:
        with pytest.raises(ModelError, match="diverged"):
            fit(Unsteady(), LoopSettings(Budget(steps=100)))
    else:
        assert fit(Unsteady(), LoopSettings(Budget(steps=100))).kept["fit"] > 0.8


def test_an_echo_draws_fewer_batches_for_the_same_steps():
    recipe, drawn = Toy(), []
    recipe.draw_batch = lambda rng: drawn.append(1) or toy.draw_batch(rng)
    assert fit(recipe, LoopSettings(Budget(steps=60), echo=3)).step == 60
    assert len(drawn) == 20


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
def test_two_processes_under_torchrun_train_one_model(tmp_path):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1"]
    launcher += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    subprocess.run([*launcher, Path(toy.__file__), tmp_path / "two", "20"], check=True, env=environment, timeout=240)
    train_into(tmp_path / "one", 20)
    assert torch.equal(weights(tmp_path / "two", 0), weights(tmp_path / "two", 1))
    assert not torch.equal(weights(tmp_path / "two"), weights(tmp_path / "one"))
    assert train_into(tmp_path / "two", 20).epochs == pytest.approx(4)
