"""ONNX Runtime sessions, set up for small networks that take turns."""

import threading
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from platewise.errors import ModelError
from platewise.reading.workers import is_worker

Session = onnxruntime.InferenceSession

onnxruntime.disable_telemetry_events()  # in case the program loaded ONNX Runtime before platewise


class Network:
    """An ONNX file that runs on `threads` threads, but on one where each core has its own worker already."""

    def __init__(self, path: Path, threads: int) -> None:
        self._path, self._threads, self._lock = path, threads, threading.Lock()
        self._sessions = {threads: open_session(path, threads)}

    def run(self, pixels: NDArray[np.uint8]) -> list[NDArray[np.float32]]:
        threads = 1 if is_worker() else self._threads
        with self._lock:
            if threads not in self._sessions:
                self._sessions[threads] = open_session(self._path, threads)
        return self._sessions[threads].run(None, {"pixels": pixels})

    def output_shape(self, name: str) -> list[int | str] | None:
        outputs = self._sessions[self._threads].get_outputs()
        return next((output.shape for output in outputs if output.name == name), None)


def open_session(model: Path | bytes, threads: int) -> Session:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Threads that spin after a run would starve the other network, and burn an idle machine's CPU.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.enable_mem_pattern = False  # it keeps a plan and a block of memory for each size of picture
    options.log_severity_level = 4  # errors are raised, so they need not be printed too
    try:
        return Session(model, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # its errors share no narrower base
        raise ModelError(f"{model if isinstance(model, Path) else 'model'}: cannot be loaded ({error})") from error
