"""Write a trained `morn-aster` model again without its rectifier, and without its second decoder, to compare them.

    python benchmarks/morn_aster.py runs/aster runs/ablated

The weights stay as they are. That is fair to both, as training skips the rectifier on half of the batches, and the
decoders share only the encoder.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from platewise.networks.registry import load_network
from platewise.reading.folders import ModelSpec
from platewise.training.export import save_model

ABLATIONS = {"no-rectifier": {"rectifier": False}, "one-direction": {"directions": 1}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("out", type=Path)
    args = parser.parse_args()

    spec = ModelSpec.load(args.model)
    for name, changes in ABLATIONS.items():
        save_model(args.out / name, *load_network(args.model, replace(spec, design=spec.design | changes)))
        print(args.out / name)


if __name__ == "__main__":
    main()
