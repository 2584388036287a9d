import json
import runpy

import pytest

from platewise.cli import main
from platewise.errors import DataError
from platewise.evaluation.saved import load_outcomes
from tests.datasets.examples import lines, sample, write

SAMPLES = [sample("eu/1.jpg", "AB1"), sample("br/1.jpg", "CD2"), sample("br/2.jpg", "EF3")]


def line(source, text="X", **changes):
    return {"source": source, "plates": [{"box": [0, 0, 80, 20], "text": text, "confidence": 1} | changes]}


def load(tmp_path, *records):
    return load_outcomes(write(tmp_path, {"r.jsonl": lines(*records)}) / "r.jsonl", SAMPLES)


def test_results_belong_to_the_label_that_their_path_ends_with(tmp_path):
    outcomes = load(tmp_path, line(r"D:\old\br\1.jpg", "cd-2"), line("/data/eu/1.jpg", "AB1"), line("/data/us/2.jpg"))
    assert [[plate.text for plate in one.plates] for one in outcomes] == [["AB1"], ["CD2"], []]
    assert [bool(one.error) for one in outcomes] == [False, False, True]


@pytest.mark.parametrize(
    ("records", "problem"),
    [
        ([line("1.jpg")], ":1: .* could be"),
        ([line("2.jpg"), line("br/2.jpg")], ":2: .* already has a result, on line 1"),
        ([line("2.jpg", confidence=93)], ":1: .* from 0 to 1"),
        ([line("2.jpg", box=None)], ":1: .* 4 numbers"),
        ([line("9.jpg")], ": no line has"),
        ([[]], ":1: .* must be an object"),
    ],
)
def test_refusals(tmp_path, records, problem):
    with pytest.raises(DataError, match=f"r.jsonl{problem}"):
        load(tmp_path, *records)


@pytest.mark.parametrize(("name", "options"), [("dev-scenes", []), ("dev-crops", ["--crops"])])
def test_counts_agree_with_the_reference_scorer(shared, tmp_path, capsys, name, options):
    folder = tmp_path / name
    main(["data", "convert", str(shared / "data" / f"{name}.zip"), "--limit", "60", "--out", str(folder)])
    capsys.readouterr()
    main(["read", str(folder), "--json", *options])
    write(tmp_path, {"r.jsonl": capsys.readouterr().out})
    scorer = runpy.run_path(str(shared / "tools/score.py"))
    expected = scorer["score"](scorer["lines"](folder / "labels.jsonl"), scorer["lines"](tmp_path / "r.jsonl"))["all"]
    assert expected["read"] > 30
    for how in ([], ["--results", str(tmp_path / "r.jsonl")]):
        main(["eval", str(folder), "--json", *how])
        counts = json.loads(capsys.readouterr().out)["all"]["counts"]
        assert counts.pop("pictures") == 60
        assert counts == {key: expected[key] for key in counts}
