"""`platewise federate`, with real processes on loopback."""

import csv
import os
import re
import subprocess
import sys
from contextlib import ExitStack

import pytest

from platewise import Pipeline
from platewise.cli import main
from platewise.datasets.loading import load_dataset
from platewise.federated.simulation import Partition
from tests.federated.parts import FILE_STEM, NAMES, TINY_UNET_WORDS

PATIENCE = 600


def federate(*words):
    return main(["federate", *map(str, words)])


def await_line(process, pattern):
    seen = []
    for line in process.stderr:
        if found := re.search(pattern, line):
            return found
        seen.append(line)
    pytest.fail(f"it ended without saying {pattern}:\n{''.join(seen)}")


def sites_by_round(out):
    with (out / "curves.csv").open() as file:
        return [int(row["sites"]) for row in csv.DictReader(file) if row["sites"]]


def test_a_server_and_four_sites_outlive_the_kill_of_a_site_and_of_the_server(photos, tmp_path):
    keys, out = tmp_path / "keys", tmp_path / "out"
    assert federate("keys", *NAMES, "--out", keys) == 0
    serving = ["server", "--keys", keys / "server", "--host", "127.0.0.1", "--out", out, "--steps", 2, *TINY_UNET_WORDS]
    with ExitStack() as stack:

        def start(*words):
            command = [sys.executable, "-m", "platewise", "federate", *map(str, words), "--threads", "1"]
            process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
            stack.callback(process.kill)
            return process

        server = start(*serving, "--port", 0, "--rounds", 10_000, "--timeout", PATIENCE)
        port = await_line(server, r"waiting on port (\d+)")[1]
        joining = ["join", f"127.0.0.1:{port}", photos, "--device", "cpu"]
        sites = [start(*joining, "--keys", keys / name) for name in NAMES]

        await_line(sites[3], "round 2 of")  # it has trained, and has yet to send its update
        sites[3].kill()
        await_line(server, "west dropped out")
        await_line(server, r"round \d+ of 10000, 3 sites")
        server.kill()
        server.wait()

        (keys / "server/sites/west.pem").unlink()  # or the server would wait for it
        before = sites_by_round(out)
        assert federate(*serving, "--port", port, "--rounds", len(before) + 2, "--threads", 1) == 0
        assert [site.wait(PATIENCE) for site in sites[:3]] == [0, 0, 0]

    after = sites_by_round(out)
    assert after[: len(before)] == before and len(after) == len(before) + 2 and (after[0], after[-1]) == (4, 3)
    assert isinstance(Pipeline(detector=out, threads=1).read(photos / f"{FILE_STEM}-0.png"), list)


def test_simulate_reports_the_epsilon_asked_for(photos, tmp_path, capsys):
    words = ["--by-source", "--rounds", 2, "--steps", 1, "--aggregator", "adaptive", "--epsilon", 3, "--threads", 1]
    assert federate("simulate", photos, *TINY_UNET_WORDS, *words, "--out", tmp_path / "out") == 0
    assert "2 of 2 rounds are done" in (printed := capsys.readouterr().out) and "epsilon 3.00 at delta 1e-05" in printed
    assert sites_by_round(tmp_path / "out") == [3, 3]


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ([], "name what to train"),
        (["--model", "unet", "--epsilon", 1], "need --aggregator"),
        (["--model", "unet", "--clients", 2], "--no-secure-aggregation"),
        (["--model", "unet", "--clients", 99], "99 sites need"),
        (["--model", "unet", "--clients", 4, "--by-source"], "there are 3"),
    ],
)
def test_options_that_make_no_sense(photos, tmp_path, capsys, words, complaint):
    assert federate("simulate", photos, "--out", tmp_path / "out", *words) == 2
    assert complaint in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_the_pictures_are_split_equally_or_by_source(photos):
    data = [load_dataset(photos)]
    shares, held_out = Partition(validation=0.2).divide(data, seed=0)
    assert [len(part.samples) for part in (*shares, held_out)] == [4] * 5
    assert len({sample.image for part in (*shares, held_out) for sample in part.samples}) == 20
    shares, _ = Partition(by_source=True).divide(data, seed=0)
    assert sorted("".join({sample.source for sample in share.samples}) for share in shares) == ["a", "b", "c"]


def test_flower_is_told_to_report_to_nobody():
    script = (
        "import os, platewise.federated.messages, flwr.supercore.telemetry as t;"
        "print(t.FLWR_TELEMETRY_ENABLED, *(os.environ[f'FLWR_DISABLE_{name}']"
        " for name in ('UPDATE_CHECK', 'RUNTIME_DEPENDENCY_INSTALLATION')))"
    )
    environment = {name: value for name, value in os.environ.items() if not name.startswith("FLWR_")}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment).split() == [b"0", b"1", b"1"]
