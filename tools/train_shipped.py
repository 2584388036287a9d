"""Continue the shipped detector and reader with the full recipe, side by side on one GPU.

    python tools/train_shipped.py ../shared/data runs/full --glyphs ../shared/prototype/glyphs.npz --pause-after 5

DATA holds the archives train-crops*, train-scenes* and train-negatives*. Repeat the command until both runs say that
they are finished: each sitting goes on from the checkpoints in OUT/reader and OUT/detector, on any machine.
Options that this script does not know go to both `platewise train` commands.
"""

import argparse
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from platewise.reading.workers import cores

ARCHIVES = {
    "reader": ["train-crops", "train-negatives"],
    "detector": ["train-scenes", "train-negatives", "train-crops"],
}
RECIPES = {
    "reader": "--batch 1024 --learning-rate 2e-3 --synthetic 0.7 --anchor 0 --freeze 0 --echo 4",
    "detector": "--batch 128 --learning-rate 1.5e-3 --synthetic 0.27 --freeze 0 --echo 2",
}
SHARE_OF_CORES = {"reader": 0.65, "detector": 0.2}  # for drawing batches; the two training processes need the rest


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--minutes", default="60", help="the length of the whole schedule (default: 60)")
    parser.add_argument("--only", choices=list(RECIPES))
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda", help="cpu is for trying the script")
    args, passed_on = parser.parse_known_args()

    commands = {}
    for role in [args.only] if args.only else RECIPES:
        command = [sys.executable, "-m", "platewise", "train", role]
        for name in ARCHIVES[role]:
            command += sorted(args.data.glob(f"{name}*.zip")) or parser.error(f"{args.data} has no {name}*.zip")
        command += ["--out", args.out / role, "--minutes", args.minutes, "--validation", "0.03", *RECIPES[role].split()]
        # The shipped weights have seen the held-out plates, so those cannot judge between them and the new ones.
        command += ["--keep-last"]
        if args.device == "cuda":
            command += ["--compile", "--workers", str(max(1, round(cores() * SHARE_OF_CORES[role])))]
        commands[role] = [*command, "--device", args.device, *passed_on]

    with ThreadPoolExecutor() as pool:
        return int(any(pool.map(run, commands, commands.values())))


def run(role: str, command: list[str | Path]) -> int:
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8") as process:
        for line in process.stdout or ():
            print(f"{role}: {line}", end="", flush=True)
    return process.returncode


if __name__ == "__main__":
    sys.exit(main())
