"""CPU time that the U-Net and the default detector take for a decoded picture, on one thread.

usage: python benchmarks/unet.py PHOTO MODEL...
"""

import sys
import time
from statistics import median

import cv2

from platewise import Pipeline
from platewise.imaging.decoding import load_rgb

SIZES = ((640, 480), (1920, 1080), (4000, 3000))
REPEATS = 7


def cpu_ms(pipeline: Pipeline, rgb: cv2.typing.MatLike) -> float:
    began = time.process_time()
    pipeline.detect(rgb)
    return (time.process_time() - began) * 1e3


def main(photo: str, *models: str) -> None:
    cv2.setNumThreads(1)
    pictures = {size: cv2.resize(load_rgb(photo), size) for size in SIZES}
    for model in (None, *models):
        pipeline = Pipeline(model, threads=1)
        for (width, height), rgb in pictures.items():
            spent = median(cpu_ms(pipeline, rgb) for _ in range(REPEATS))
            print(f"{model or 'default'}, {width} x {height}: {spent:.1f} ms")


if __name__ == "__main__":
    main(*sys.argv[1:])
