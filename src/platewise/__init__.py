"""Licence plate recognition, offline.

import platewise
platewise.read("car.jpg")[0].text
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from platewise.errors import DataError, ImageError, ModelError, OptionError, PlatewiseError, VideoError

if TYPE_CHECKING:
    from platewise.archive.running import batch
    from platewise.reading.pipeline import Pipeline
    from platewise.reading.shortcuts import detect, read
    from platewise.redaction.batch import redact
    from platewise.results import Event, Plate
    from platewise.video.camera import Camera
    from platewise.video.watching import watch

__all__ = [
    "Camera",
    "DataError",
    "Event",
    "ImageError",
    "ModelError",
    "OptionError",
    "Pipeline",
    "Plate",
    "PlatewiseError",
    "VideoError",
    "batch",
    "detect",
    "read",
    "redact",
    "watch",
]

# Both libraries report usage to their makers unless told otherwise before they load.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# OpenCV's threads would spin after each small resize, and take the core from the networks.
os.environ.setdefault("OPENCV_THREAD_POOL_ACTIVE_WAIT_WORKER", "0")

# Imported on first use, so that each command pays only for the libraries that it needs.
_HOMES = {
    "Camera": "platewise.video.camera",
    "Event": "platewise.results",
    "Pipeline": "platewise.reading.pipeline",
    "Plate": "platewise.results",
    "batch": "platewise.archive.running",
    "detect": "platewise.reading.shortcuts",
    "read": "platewise.reading.shortcuts",
    "redact": "platewise.redaction.batch",
    "watch": "platewise.video.watching",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'platewise' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
