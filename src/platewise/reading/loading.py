"""From the name of a model to a running detector or reader."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from platewise.errors import ModelError
from platewise.reading.box_detector import BoxDetector
from platewise.reading.ctc_reader import CtcReader
from platewise.reading.folders import ModelName, ModelSpec, Role, locate_model

Loader = Callable[[Path, int], Any]
"""Takes a model folder and a number of threads, and returns a `Detector` or a `Reader`."""

ENTRY_POINT_GROUP = "platewise.models"
_BUILT_IN: dict[str, Loader] = {"boxes": BoxDetector, "ctc": CtcReader}


def load_model(name: ModelName, role: Role, threads: int) -> Any:
    folder = locate_model(name, role)
    kind = ModelSpec.load(folder).kind
    return (_BUILT_IN.get(kind) or _registered(kind, folder))(folder, threads)


def _registered(kind: str, folder: Path) -> Loader:
    from importlib.metadata import entry_points

    for entry_point in entry_points(group=ENTRY_POINT_GROUP, name=kind):
        return entry_point.load()
    raise ModelError(f"{folder}: no installed package runs models of kind {kind!r}")
