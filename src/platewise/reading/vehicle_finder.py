"""Finding vehicles with a COCO detector of the DETR family, in a repository as transformers saves them."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from platewise.errors import ModelError
from platewise.imaging.geometry import Size, iou
from platewise.imaging.picture import Picture
from platewise.imaging.warping import resize
from platewise.reading.folders import find_model
from platewise.reading.runtime import Network
from platewise.reading.vehicle_export import OUTPUTS, PIXELS, converted
from platewise.results.vehicle import Vehicle, VehicleKind

CONFIG_FILE, PROCESSOR_FILE, WEIGHTS_FILE = "config.json", "preprocessor_config.json", "model.safetensors"
GRAPH_FILES = ("onnx/model.onnx", "model.onnx")
KINDS: dict[str, VehicleKind] = {
    "car": "car",
    "motorcycle": "motorcycle",
    "motorbike": "motorcycle",
    "bus": "bus",
    "truck": "truck",
}
LEAST_SCORE, SAME_VEHICLE_IOU = 0.5, 0.7
SHORT_SIDE = 480  # the least that DETR was trained at; its usual 800 has nearly three times the pixels
MOST_ASPECT, SMALLEST_SIDE = 2, 32
_WHAT = "an object detector"


@dataclass(frozen=True)
class Description:
    """What a repository says of its detector's input and classes."""

    kinds: dict[int, VehicleKind]
    classes: int
    fixed_size: Size | None
    mean: NDArray[np.float32]
    deviation: NDArray[np.float32]

    @classmethod
    def load(cls, folder: Path) -> "Description":
        try:
            labels = json.loads((folder / CONFIG_FILE).read_bytes())["id2label"]
            kinds = {int(index): KINDS[label.lower()] for index, label in labels.items() if label.lower() in KINDS}
            processor = json.loads((folder / PROCESSOR_FILE).read_bytes())
            size = processor.get("size")
            fixed = (int(size["width"]), int(size["height"])) if isinstance(size, dict) and size.get("width") else None
            scaling = (processor["image_mean"], processor["image_std"]) if processor.get("do_normalize") else (0, 1)
            mean, deviation = np.array(scaling, np.float32) * 255
        except (OSError, ValueError, TypeError, KeyError, AttributeError) as error:
            raise ModelError(f"{folder}: not {_WHAT} as transformers saves them ({error})") from error
        if not kinds:
            raise ModelError(f"{folder / CONFIG_FILE}: it has no class of vehicle, such as car or truck")
        return cls(kinds, len(labels), fixed, mean, deviation)

    def input_size(self, size: Size) -> Size:
        scale = min(SHORT_SIDE / min(size), MOST_ASPECT * SHORT_SIDE / max(size))
        width, height = (max(SMALLEST_SIDE, round(side * scale)) for side in size)
        return self.fixed_size or (width, height)


class CocoVehicles:
    def __init__(self, name: str | os.PathLike[str], threads: int) -> None:
        folder = find_model(name, (CONFIG_FILE, PROCESSOR_FILE, *GRAPH_FILES), _WHAT)
        self._model = Description.load(folder)
        graph = next((folder / file for file in GRAPH_FILES if (folder / file).is_file()), None)
        if graph is None:
            if not (folder / WEIGHTS_FILE).is_file():
                folder = find_model(name, (CONFIG_FILE, WEIGHTS_FILE), _WHAT)
            graph = converted(folder / WEIGHTS_FILE, self._model.fixed_size)
        self._network = Network(graph, threads, {})
        session = self._network.session()
        inputs = {each.name: each.shape for each in session.get_inputs()}
        self._mask_shape = inputs.pop("pixel_mask", None)
        if set(inputs) != {PIXELS} or not set(OUTPUTS) <= {each.name for each in session.get_outputs()}:
            raise ModelError(f"{graph}: a vehicle detector must take {PIXELS}, and give {' and '.join(OUTPUTS)}")

    def find_vehicles(self, picture: Picture) -> list[Vehicle]:
        logits, places = self._run(picture)
        kinds = list(self._model.kinds.values())
        by_kind, scores = self._scores(logits)
        centres, sides = places[:, :2], places[:, 2:]
        boxes = np.clip(np.hstack([centres - sides / 2, centres + sides / 2]), 0, 1) * np.tile(picture.size, 2)
        kept: list[int] = []
        for index in sorted(np.flatnonzero(scores >= LEAST_SCORE).tolist(), key=lambda index: -scores[index]):
            if (iou(boxes[kept], boxes[index]) < SAME_VEHICLE_IOU).all():  # a van may come as a car and as a truck
                kept.append(index)
        return [Vehicle(kinds[by_kind[i].argmax()], tuple(boxes[i].tolist()), float(scores[i])) for i in kept]

    def _run(self, picture: Picture) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """For each query its logits, and its box as centre and sides in shares of the picture."""
        width, height = size = self._model.input_size(picture.size)
        rgb = resize(picture.at_least(max(np.divide(size, picture.size)))[0], size)
        inputs = {PIXELS: ((rgb - self._model.mean) / self._model.deviation).transpose(2, 0, 1)[None]}
        if self._mask_shape:  # it marks padding, of which there is none; some graphs fix its size
            sides = zip(self._mask_shape, (1, height, width), strict=True)
            inputs["pixel_mask"] = np.ones([fixed if isinstance(fixed, int) else own for fixed, own in sides], np.int64)
        [logits], [places] = self._network.session().run(OUTPUTS, inputs)
        return logits, places

    def _scores(self, logits: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Each query's chance of being each kind of vehicle, and of being any."""
        vehicles = list(self._model.kinds)
        if logits.shape[1] > self._model.classes:  # with a class for "nothing", the classes exclude each other
            chances = np.exp(logits[:, vehicles] - np.logaddexp.reduce(logits, 1, keepdims=True))
            return chances, chances.sum(1).clip(max=1)
        chances = np.exp(-np.logaddexp(0, -logits[:, vehicles]))
        return chances, chances.max(1)
