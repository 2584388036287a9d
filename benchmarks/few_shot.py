"""Fine-tune the reader on a few crops of one source, and count misreads on the rest of it and on the other sources.

    python benchmarks/few_shot.py ../shared/data/dev-crops.zip --steps 1500

Training uses one thread, and its CPU time includes loading and export. Options that this script does not know go to
`platewise train`. The model has learnt from evaluation data, so it is thrown away.
"""

import argparse
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from platewise import Pipeline, cli
from platewise.datasets.formats.jsonl import write_labels
from platewise.datasets.loading import load_dataset
from platewise.datasets.sample import Sample
from platewise.datasets.splits import assign_splits
from platewise.evaluation.matching import match
from platewise.evaluation.running import evaluate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--source", default="id")
    parser.add_argument("--plates", type=int, default=60)
    parser.add_argument("--steps", default="100", help="the default is a one-minute trial")
    parser.add_argument("--seed", type=int, default=0, help="of the choice of plates, and of the training")
    args, passed_on = parser.parse_known_args()

    samples = [sample for sample in load_dataset(args.data).samples if sample.texts]
    own = [sample for sample in samples if sample.source == args.source]
    own = assign_splits(own, val=args.plates / len(own), seed=args.seed)
    given = [sample for sample in own if sample.split == "val"]
    tested = [sample for sample in own if sample.split != "val"]
    tested += [sample for sample in samples if sample.source != args.source]

    with tempfile.TemporaryDirectory() as scratch:
        data, model = Path(scratch, "plates"), Path(scratch, "reader")
        copy_out(given, data)
        began = time.process_time()
        words = ["train", "reader", str(data), "--out", str(model), "--steps", args.steps, "--seed", str(args.seed)]
        if status := cli.main([*words, "--threads", "1", "--device", "cpu", *passed_on]):
            raise SystemExit(status)
        print(f"\n{len(given)} plates, {args.steps} steps, {(time.process_time() - began) / 60:.1f} CPU minutes\n")
        before, after = rightness(Pipeline(threads=1), tested), rightness(Pipeline(reader=model, threads=1), tested)

    pairs = defaultdict(list)
    for sample, was, now in zip(tested, before, after, strict=True):
        pairs[sample.source].append((was, now))
    others = [pair for source, own_pairs in pairs.items() if source != args.source for pair in own_pairs]
    print(f"{'':16}{'plates':>8}{'misread':>9}{'after':>7}{'mended':>8}{'spoilt':>8}")
    for name, row in {**pairs, "all others": others}.items():
        mended, spoilt, still_wrong = (row.count(pair) for pair in ((False, True), (True, False), (False, False)))
        print(f"{name:16}{len(row):8}{still_wrong + mended:9}{still_wrong + spoilt:7}{mended:8}{spoilt:8}")


def copy_out(samples: Sequence[Sample], folder: Path) -> None:
    for sample in samples:
        (folder / sample.image).parent.mkdir(parents=True, exist_ok=True)
        (folder / sample.image).write_bytes(sample.read_bytes())
    write_labels(folder / "labels.jsonl", (replace(sample, split=None) for sample in samples))


def rightness(pipeline: Pipeline, samples: Sequence[Sample]) -> list[bool]:
    return [all(pair.is_right for pair in found.text_pairs) for found in match(list(evaluate(pipeline, samples)))]


if __name__ == "__main__":
    main()
