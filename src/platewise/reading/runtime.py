"""ONNX Runtime sessions, set up for small networks that take turns."""

import threading
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnxruntime import InferenceSession

from platewise.errors import ModelError
from platewise.reading.folders import SHIPPED, SPEC_FILE
from platewise.reading.workers import is_worker

onnxruntime.disable_telemetry_events()  # in case the program loaded ONNX Runtime before platewise


class Network:
    """An ONNX file that runs on `threads` threads, but on one where each core has its own worker already."""

    def __init__(self, path: Path, threads: int, last_axes: dict[str, int]) -> None:
        """`last_axes` names outputs that the file must have, with the size of each one's last axis."""
        self._path, self._threads, self._lock = path, threads, threading.Lock()
        self._sessions: dict[int, InferenceSession] = {}
        if path.is_relative_to(SHIPPED):
            return  # known to be sound, so it can wait until it is used, if it is
        found = {output.name: output.shape[-1] for output in self._session().get_outputs()}
        for name, size in last_axes.items():
            if found.get(name) != size and not isinstance(found.get(name), str):
                raise ModelError(f"{path}: does not fit {SPEC_FILE}, which calls for {name} of size {size}")

    def run(self, pixels: NDArray[np.uint8]) -> list[NDArray[np.float32]]:
        return self._session().run(None, {"pixels": pixels})

    def _session(self) -> InferenceSession:
        threads = 1 if is_worker() else self._threads
        with self._lock:
            if threads not in self._sessions:
                self._sessions[threads] = open_session(self._path, threads)
            return self._sessions[threads]


def open_session(model: Path | bytes, threads: int) -> InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Threads that spin after a run would starve the other network, and burn an idle machine's CPU.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.enable_mem_pattern = False  # it keeps a plan and a block of memory for each size of picture
    options.log_severity_level = 4  # errors are raised, so they need not be printed too
    try:
        return InferenceSession(model, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # its errors share no narrower base
        raise ModelError(f"{model if isinstance(model, Path) else 'model'}: cannot be loaded ({error})") from error
