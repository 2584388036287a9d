"""Compare ways of training the U-Net on four sites' photos, as PlateSegFL's Tables 5 and 6 do.

    python benchmarks/federated.py train quads runs                  # every run, or those named after `runs`
    python benchmarks/federated.py report quads runs dev-scenes.zip  # the tables, and runs/curves.svg
    python benchmarks/federated.py overhead quads                    # over TLS, with and without SecAgg+

docs/federated.md says how `quads` is made. All work is on one thread at a time, and times are CPU times.
"""

import argparse
import csv
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from unittest.mock import patch

import numpy as np
import torch

from platewise import Pipeline
from platewise.datasets.loading import load_dataset
from platewise.datasets.sample import Sample
from platewise.datasets.splits import select
from platewise.errors import ModelError
from platewise.evaluation.charts import HEIGHT, WIDTH, line_chart
from platewise.evaluation.metrics import METRICS
from platewise.evaluation.report import Report
from platewise.evaluation.running import evaluate
from platewise.federated import local
from platewise.federated.consent import Consent
from platewise.federated.federation import Federation
from platewise.federated.keys import SERVER, Keys, make_keys
from platewise.federated.plan import Plan
from platewise.federated.privacy import Privacy, epsilon, noise_for
from platewise.federated.running import join
from platewise.federated.server import Server
from platewise.federated.simulation import Partition, simulate
from platewise.federated.site import Site, SiteOptions
from platewise.federated.transport import TlsHub
from platewise.reading.folders import SPEC_FILE
from platewise.training.cluster import Cluster
from platewise.training.job import Job, limit_threads, train
from platewise.training.loop import LoopSettings
from platewise.training.schedule import Budget

SITES, ROUNDS, STEPS, DESIGN = 4, 40, 20, {"width": 0.25}
RATE = 0.008  # the recipe's own, times the square root of the number of sites
ALONE = [f"site-{number + 1}" for number in range(SITES)]
CLIP, FAINT_NOISE = 8.0, 0.005
# A privacy, the rounds in the schedule, those that are run, and the steps in each.
FEDERATED = {
    "mean": (None, ROUNDS, ROUNDS, STEPS),
    "fixed": (Privacy(FAINT_NOISE, CLIP), ROUNDS, ROUNDS // 2, STEPS),
    "adaptive": (Privacy(FAINT_NOISE, CLIP, adaptive=True), ROUNDS, ROUNDS // 2, STEPS),
    "epsilon-8": (Privacy(noise_for(8, Privacy.delta, 4), CLIP), 4, 4, 5),
}
RUNS = ["central", *FEDERATED, *ALONE]
OUTLINE_METRICS = [f"mask_{name}" for name in ("dice", "iou", "bce_dice", "rmse", "ssim", "cosine", "f1", "auc")]
READ_SOURCES = ["openalpr-br", "openalpr-eu", "pl-gate"]


def train_runs(args: argparse.Namespace) -> None:
    data = load_dataset(args.quads)
    shares, held_out = Partition(SITES).divide([data], seed=0)
    for name in args.names or RUNS:
        began, out = time.process_time(), args.runs / name
        if name in FEDERATED:
            privacy, rounds, run, steps = FEDERATED[name]
            limit = privacy and epsilon({privacy.noise: run}, privacy.delta)
            plan = Plan(steps, {"learning_rate": RATE}, privacy=privacy)
            federation = Federation(plan, rounds, out, "unet", design=DESIGN, most_epsilon=limit, threads=1)
            try:
                print(simulate(federation, [data], Partition(SITES), Cluster(torch.device("cpu")), print))
            except ModelError as error:  # a model that drowned in noise is a result too
                print(error)
        else:
            own, sites = ([data], SITES) if name == "central" else ([shares[ALONE.index(name)], held_out], 1)
            loop = LoopSettings(Budget(steps=sites * ROUNDS * STEPS))
            train(Job("detector", own, out, loop, model="unet", design=DESIGN, threads=1))
        print(f"{name}: {(time.process_time() - began) / 60:.1f} CPU minutes")


def report(args: argparse.Namespace) -> None:
    outlines = select(load_dataset(args.quads).samples, splits=["test"])
    scenes = load_dataset(args.scenes).samples
    boxed = select([sample for sample in scenes if sample.plates], limit=args.limit)
    models = {name: args.runs / name for name in RUNS if (args.runs / name / SPEC_FILE).is_file()} | {
        "box detector": None
    }
    print(f"{len(outlines)} photos with outlines, then {len(boxed)} with boxes")
    row("", *(METRICS[name].title for name in OUTLINE_METRICS), "Dice's interval", "Dice on boxes", "F1 of boxes")
    for name, folder in models.items():
        pipeline = Pipeline(detector=folder, threads=1)
        own, other = (measure(pipeline, samples, "detector") for samples in (outlines, boxed))
        figures = [own.get(metric) for metric in OUTLINE_METRICS]
        cells = [f"{figure.value:.3f}" if figure else "" for figure in (*figures, other["mask_dice"], other.get("f1"))]
        row(name, *cells[:-2], f"{figures[0].low:.3f} to {figures[0].high:.3f}", *cells[-2:])

    texts = select(scenes, sources=READ_SOURCES)
    print(f"\nthe federated mean end to end, on the {len(texts)} photos of {', '.join(READ_SOURCES)}")
    row("reader", "found", "read exactly", "edits per character")
    for reader in ("tesseract", None):
        figures = measure(Pipeline(detector=models["mean"], reader=reader, threads=1), texts, "both")
        row(reader or "shipped", *(f"{figures[name].value:.3f}" for name in ("recall", "accuracy", "cer")))
    draw_curves(args.runs)


def measure(pipeline: Pipeline, samples: Sequence[Sample], stage: str) -> dict:
    return Report.of(list(evaluate(pipeline, samples, stage, masks=stage == "detector"))).overall.metrics


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def draw_curves(runs: Path) -> None:
    def curve(name: str) -> list[tuple[float, float]]:
        with (runs / name / "curves.csv").open() as file:
            points = [point for point in csv.DictReader(file) if point["held_out_dice"]]
        sites = SITES if name in FEDERATED else 1
        return [(float(point["step"]) * sites, float(point["held_out_dice"])) for point in points]

    charts = {
        "Together and alone": ["central", "mean", "site-1"],
        "The three aggregators": ["mean", "fixed", "adaptive"],
    }
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{len(charts) * WIDTH}" height="{HEIGHT}">']
    for index, (title, names) in enumerate(charts.items()):
        chart = line_chart(title, {name: curve(name) for name in names}, "steps in all", "Dice", y_range=(0, 1))
        parts.append(f'<g transform="translate({index * WIDTH} 0)">{chart}</g>')
    (runs / "curves.svg").write_text("\n".join([*parts, "</svg>\n"]), encoding="utf-8")


def overhead(args: argparse.Namespace) -> None:
    shares, _ = Partition(SITES).divide([load_dataset(args.quads)], seed=0)
    row(
        "",
        "training",
        "the rest, at the sites",
        "the rest, elsewhere",
        "share of CPU time",
        "with the sites in parallel",
    )
    first_weights = []
    for secure in (True, False):
        (before, weights), (after, _) = two_rounds(shares, secure)
        total, answering, training = (after[part] - before[part] for part in ("total", "answering", "training"))
        elsewhere = total - answering
        parallel = 1 - training / (answering + SITES * elsewhere)
        seconds = (f"{part:.2f} s" for part in (training, answering - training, elsewhere))
        row("SecAgg+" if secure else "plain", *seconds, f"{1 - training / total:.1%}", f"{parallel:.1%}")
        first_weights.append(weights)
    print(f"after one round, the two models differ by at most {np.abs(np.subtract(*first_weights)).max():.1e}")


def two_rounds(shares: Sequence, secure: bool) -> list[tuple[Counter, np.ndarray]]:
    """The seconds spent so far, and the weights, after each round."""
    spent, marks = Counter(), []

    def timed(part: str, work: Callable) -> Callable:
        def run(*args, **keywords):
            began = time.thread_time()
            result = work(*args, **keywords)
            spent[part] += time.thread_time() - began
            return result

        return run

    def mark(line: str) -> None:
        if line.startswith("round"):
            marks.append((spent + Counter(total=time.process_time()), server.progress.weights))

    with TemporaryDirectory() as name, patch.object(local, "fit", timed("training", local.fit)):
        keys = Path(name, "keys")
        make_keys(keys, ALONE)
        with closing(TlsHub(("127.0.0.1", 0), Keys(keys / SERVER, of_server=True), 3600, mark)) as hub:
            for seed, share in enumerate(shares):
                options = SiteOptions(Consent(waives_secure_aggregation=not secure), 0.0, threads=1, seed=seed)
                site = Site(Keys(keys / ALONE[seed], of_server=False), [share], options, lambda line: None)
                site.answer = timed("answering", site.answer)
                Thread(target=join, args=(site, ("127.0.0.1", hub.port), 0, lambda line: None), daemon=True).start()
            server = Server(Federation(Plan(STEPS, secure=secure), 2, Path(name, "out"), "unet", design=DESIGN), hub)
            server.run()
    return marks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    actions = parser.add_subparsers(required=True)
    training, reporting, timing = (actions.add_parser(name) for name in ("train", "report", "overhead"))
    for action, act in ((training, train_runs), (reporting, report), (timing, overhead)):
        action.add_argument("quads", type=Path)
        action.set_defaults(act=act)
    for action in (training, reporting):
        action.add_argument("runs", type=Path)
    training.add_argument("names", nargs="*", metavar="NAME", help=", ".join(RUNS))
    reporting.add_argument("scenes", type=Path)
    reporting.add_argument("--limit", type=int, help="of the scenes with boxes")
    args = parser.parse_args()
    limit_threads(1)
    args.act(args)


if __name__ == "__main__":
    main()
