"""Frames a second through the whole pipeline on a device, from decoded pictures and from their files' bytes.

usage: python benchmarks/accelerator.py PICTURES DEVICE:PROCESSES:THREADS... [--seconds N]

PICTURES is a folder, such as the `720p` one that `pictures.py sizes` makes. A trial is written like `cuda:8:16`.
"""

import argparse
import multiprocessing
import os
import time
from itertools import cycle, takewhile
from pathlib import Path

os.environ["OPENCV_FOR_THREADS_NUM"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as in the command


def rate(pipeline, pictures, seconds):
    began = time.perf_counter()
    in_time = takewhile(lambda _: time.perf_counter() - began < seconds, cycle(pictures))
    return sum(1 for _ in pipeline.read_many(in_time)) / (time.perf_counter() - began)


def measure(folder, device, threads, seconds, together, results):
    from platewise import Pipeline
    from platewise.imaging.decoding import load_rgb

    files = [path.read_bytes() for path in sorted(folder.iterdir())]
    frames = list(map(load_rgb, files))
    began = time.perf_counter()
    pipeline = Pipeline(device=device, threads=threads)
    texts = [[plate.text for plate in plates] for plates in pipeline.read_many(frames)]
    first_pass = time.perf_counter() - began
    rate(pipeline, frames, seconds)  # a GPU meets its other sizes of batch here
    rates = []
    for pictures in (frames, files):
        together.wait()
        rates.append(rate(pipeline, pictures, seconds))
    results.put((first_pass, *rates, texts))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("pictures", type=Path)
    parser.add_argument("trials", nargs="+")
    parser.add_argument("--seconds", type=float, default=5)
    args = parser.parse_args()
    first_texts = None
    for trial in args.trials:
        device, processes, threads = trial.split(":")
        together, results = multiprocessing.Barrier(int(processes)), multiprocessing.Queue()
        work = args.pictures, device, int(threads), args.seconds, together, results
        workers = [multiprocessing.Process(target=measure, args=work, daemon=True) for _ in range(int(processes))]
        for worker in workers:
            worker.start()
        first_pass, decoded, encoded, texts = zip(*(results.get(timeout=300) for _ in workers), strict=True)
        first_texts = first_texts or texts[0]
        same = sum(ours == theirs for ours, theirs in zip(texts[0], first_texts, strict=True))
        print(
            f"{trial}: {sum(decoded):.0f} decoded frames a second, {sum(encoded):.0f} from files; "
            f"first pass {max(first_pass):.1f} s; the first trial's texts on {same} of {len(first_texts)}",
            flush=True,
        )
