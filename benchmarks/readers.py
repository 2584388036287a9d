"""Read crops with `separable-ctc` models, also with the corner model's two uses turned off, and with other readers.

    python benchmarks/readers.py ../shared/data/dev-crops.zip runs/separable --ablate
    python benchmarks/readers.py ../shared/data/dev-crops.zip shipped tesseract --limit 600

The counts are those of `platewise eval`. "mended" and "spoilt" compare each row with the first, plate by plate. Time
is CPU time on one thread, with that of any program started, from decoding a crop to its last look.
"""

import argparse
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from platewise import Pipeline
from platewise.cli.data_options import print_table
from platewise.datasets.loading import load_dataset
from platewise.datasets.splits import select
from platewise.evaluation.matching import match
from platewise.evaluation.running import evaluate
from platewise.reading.corner_reader import CornerReader


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("readers", nargs="+", help="model folders, tesseract or shipped")
    parser.add_argument("--ablate", action="store_true", help="also without straightening, and without splitting")
    parser.add_argument("--limit", type=int)
    args = parser.parse_args()

    samples = select([sample for sample in load_dataset(args.data).samples if sample.texts], limit=args.limit, seed=0)
    sources = np.array([sample.source for sample in samples])
    parts = {"Latin": sources != "cn"} | {str(source): sources == source for source in np.unique(sources)}
    table: list[list[object]] = [["", *parts, "mended", "spoilt", "ms a crop"]]
    table.append(["texts", *(part.sum() for part in parts.values()), "", "", ""])
    first = None
    for name, pipeline in pipelines(args.readers, args.ablate):
        began = cpu_seconds()
        outcomes = list(evaluate(pipeline, samples))
        milliseconds = 1000 * (cpu_seconds() - began) / len(samples)
        right = np.array([all(pair.is_right for pair in found.text_pairs) for found in match(outcomes)])
        first = right if first is None else first
        changes = (right & ~first).sum(), (first & ~right).sum()
        table.append([name, *(right[part].sum() for part in parts.values()), *changes, f"{milliseconds:.1f}"])
    print_table(table)


def pipelines(readers: Sequence[str], ablate: bool) -> Iterator[tuple[str, Pipeline]]:
    for name in readers:
        pipeline = Pipeline(reader=None if name == "shipped" else name, threads=1)
        yield name, pipeline
        if ablate and isinstance(pipeline.reader, CornerReader):
            yield "  not straightened", Pipeline(reader=CornerReader(Path(name), 1, rectify=False), threads=1)
            yield "  rows not split", Pipeline(reader=CornerReader(Path(name), 1, split_rows=False), threads=1)


def cpu_seconds() -> float:
    times = os.times()
    return times.user + times.system + times.children_user + times.children_system


if __name__ == "__main__":
    main()
