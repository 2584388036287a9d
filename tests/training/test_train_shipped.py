import argparse
import sys

import pytest

from platewise.cli import train
from tools import train_shipped


def test_the_full_recipe_is_two_valid_commands_on_training_archives_alone(tmp_path, monkeypatch):
    for name in ("train-crops", "train-crops-more", "train-scenes-0", "train-negatives", "dev-crops", "dev-scenes"):
        (tmp_path / f"{name}.zip").touch()
    parser, parsed = argparse.ArgumentParser(), {}
    train.configure(parser)

    def run(role, command):
        parsed[role] = parser.parse_args([str(word) for word in command[command.index("train") + 1 :]])
        return int(role == "detector")

    monkeypatch.setattr(train_shipped, "run", run)
    monkeypatch.setattr(sys, "argv", ["train_shipped.py", str(tmp_path), "out", "--pause-after", "5"])
    assert train_shipped.main() == 1
    assert [len(parsed[role].data) for role in ("reader", "detector")] == [3, 4]
    assert not any("dev-" in path for args in parsed.values() for path in args.data)
    assert all(args.pause_after == 5 and args.device == "cuda" for args in parsed.values())

    (tmp_path / "train-negatives.zip").unlink()
    with pytest.raises(SystemExit):
        train_shipped.main()
