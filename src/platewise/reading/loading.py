"""From the name of a model to a running detector or reader."""

from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from platewise.errors import ModelError
from platewise.reading.folders import ModelName, ModelSpec, Role, locate_model

Loader = Callable[[Path, int], Any]
"""Takes a model folder and a number of threads, and returns a `Detector` or a `Reader`."""

ENTRY_POINT_GROUP = "platewise.models"
TESSERACT = "tesseract"
_BUILT_IN = {
    "boxes": "box_detector:BoxDetector",
    "ctc": "ctc_reader:CtcReader",
    "corners-ctc": "corner_reader:CornerReader",
    "sequence": "sequence_reader:SequenceReader",
    "anchors": "anchor_detector:AnchorDetector",
    "masks": "mask_detector:MaskDetector",
}


def load_model(name: ModelName, role: Role, threads: int) -> Any:
    if name == TESSERACT and role == "reader":
        return resolve_name("platewise.reading.tesseract:TesseractReader")()
    folder = locate_model(name, role)
    return _loader(ModelSpec.load(folder).kind, folder)(folder, threads)


def _loader(kind: str, folder: Path) -> Loader:
    if kind in _BUILT_IN:
        return resolve_name(f"platewise.reading.{_BUILT_IN[kind]}")

    from importlib.metadata import entry_points

    for entry_point in entry_points(group=ENTRY_POINT_GROUP, name=kind):
        return entry_point.load()
    raise ModelError(f"{folder}: no installed package runs models of kind {kind!r}")
