import numpy as np

from platewise.datasets.synth import frame, paste, pose
from platewise.text.spelling import fold


def draw(generator, count, seed=0):
    rng = np.random.default_rng(seed)
    return [generator.draw(rng) for _ in range(count)]


def frontal(plate):
    corners = frame(pose(plate.aspect, np.random.default_rng(0), 0), (192, 72), [0.06, 0.12] * 2)
    return paste(plate, corners, np.full((72, 192, 3), 90, np.uint8))


def share_read(pipeline, plates):
    """How far the shipped reader agrees with the labels: a check that the pictures show what they say."""
    reads = [pipeline.read(frontal(plate), crop=True) for plate in plates]
    return np.mean(
        [bool(read) and fold(read[0].text) == fold(plate.text) for read, plate in zip(reads, plates, strict=True)]
    )
