"""Saving photographed plates as a data set."""

import multiprocessing
import signal
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from platewise.datasets.sample import PlateLabel, Sample
from platewise.datasets.stores import Store
from platewise.datasets.synth.camera import photograph
from platewise.datasets.synth.canvas import WIDTH
from platewise.datasets.synth.generator import PlateGenerator
from platewise.datasets.synth.posing import backdrop, frame, paste, pose
from platewise.errors import DataError
from platewise.imaging.geometry import quad_to_box

_LEAST_MARGINS, _MOST_MARGINS = (0.02, 0.04) * 2, (0.12, 0.24) * 2
_JPEG_QUALITY = 95
_CHUNK = 100
_WORTH_A_PROCESS = 1000  # plates; starting one takes about as long as drawing a few hundred


@dataclass(frozen=True)
class Studio:
    """Makes the picture with any number. It depends only on that number and the seed."""

    generator: PlateGenerator
    store: Store
    seed: int
    damage: float
    """0 gives clean, frontal plates, and 1 harsh photos."""

    def shoot(self, number: int) -> Sample:
        rng = np.random.default_rng([self.seed, number])
        plate = self.generator.draw(rng)
        posed = pose(plate.aspect, rng, self.damage * (0.1 + 1.5 * rng.random() ** 2))
        margins = rng.uniform(_LEAST_MARGINS, _MOST_MARGINS)
        sides = np.ptp(posed, axis=0)
        width, height = (sides * WIDTH / sides.max() * (1 + margins[:2] + margins[2:])).round().astype(int).tolist()
        corners = frame(posed, (width, height), margins)
        background = backdrop(self.generator.photos, (width, height), rng)
        if self.damage:
            rgb = photograph(paste(plate, corners, background, rng), rng, self.damage)
        else:
            rgb = paste(plate, corners, background)

        name = f"images/{number:06}.jpg"
        _, jpeg = cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
        (self.store.path / name).write_bytes(jpeg.data)
        label = PlateLabel(
            tuple(quad_to_box(corners).tolist()),
            tuple((x, y) for x, y in corners.tolist()) if plate.exact else None,
            plate.text,
            plate.rows,
            text_by="synth",
        )
        return Sample(self.store, name, (label,), crop=True, source="synth")


def check_unused(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise DataError(f"{folder}: already exists and is not an empty folder; name a new one")


def draw_samples(
    generator: PlateGenerator, folder: Path, count: int, *, seed: int = 0, damage: float = 0.6, workers: int = 1
) -> Iterable[Sample]:
    """Save `count` crops in a new folder, each as it is asked for. Pass the result to `write_labels`."""
    check_unused(folder)
    (folder / "images").mkdir(parents=True)
    studio = Studio(generator, Store.at(folder), seed, damage)
    workers = min(workers, count // _WORTH_A_PROCESS)
    return _in_processes(studio, count, workers) if workers > 1 else map(studio.shoot, range(count))


def _in_processes(studio: Studio, count: int, workers: int) -> Iterator[Sample]:
    # Drawing is mostly Python, so threads would not help; and forking would deadlock OpenCV's own threads.
    with multiprocessing.get_context("spawn").Pool(workers, _set_up_worker, [studio]) as pool:
        yield from pool.imap(_shoot_in_worker, range(count), _CHUNK)


_workers_studio: Studio


def _set_up_worker(studio: Studio) -> None:
    global _workers_studio
    _workers_studio = studio
    cv2.setNumThreads(0)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops its workers


def _shoot_in_worker(number: int) -> Sample:
    return _workers_studio.shoot(number)
