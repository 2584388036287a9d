"""ONNX Runtime sessions, set up for small networks that take turns."""

import threading
from collections.abc import Mapping
from pathlib import Path

import onnxruntime
from onnxruntime import InferenceSession

from platewise.errors import ModelError
from platewise.reading.batching import Batcher, Outputs, Pixels
from platewise.reading.devices import DEFAULT_DEVICE, DEVICES, Device, current_device, loading_for
from platewise.reading.fixed_shapes import FixedShapes
from platewise.reading.folders import INT8_FILE, ONNX_FILE, SHIPPED, SPEC_FILE
from platewise.reading.workers import is_worker

onnxruntime.disable_telemetry_events()  # in case the program loaded ONNX Runtime before platewise

CPU_BATCH, ACCELERATOR_BATCH = 8, 64  # on a CPU, larger batches are no faster, and take more memory


class Network:
    """An ONNX file that runs on `threads` threads, but on one where each core has its own worker already."""

    def __init__(self, path: Path, threads: int, last_axes: dict[str, int]) -> None:
        """`last_axes` names outputs that the file must have, with the size of each one's last axis."""
        self._device, is_shipped = current_device(), path.is_relative_to(SHIPPED)
        self._path = path.with_name(INT8_FILE) if is_shipped and self._device.name == "cpu" else path
        self.fixed_shapes = self._device.fixed_shapes
        self._threads, self._lock = threads, threading.Lock()
        self._sessions: dict[int, InferenceSession] = {}
        run = FixedShapes(self._open_for) if self.fixed_shapes else self._run
        self._batcher = Batcher(run) if self._device.is_accelerator else None
        self.best_batch = ACCELERATOR_BATCH if self._batcher else CPU_BATCH
        if is_shipped and not self._batcher:
            return  # known to be sound, so it can wait until it is used, if it is
        found = {output.name: output.shape[-1] for output in self.session().get_outputs()}
        for name, size in last_axes.items():
            if found.get(name) != size and not isinstance(found.get(name), str):
                raise ModelError(f"{path}: does not fit {SPEC_FILE}, which calls for {name} of size {size}")

    def in_float(self) -> "Network":
        """The float twin of a shipped int8 graph. Any other network is its own."""
        if self._path.name != INT8_FILE:
            return self
        with loading_for("cpu-float"):
            return Network(self._path.with_name(ONNX_FILE), self._threads, {})

    def run(self, pixels: Pixels) -> Outputs:
        return (self._batcher or self._run)(pixels)

    def _run(self, pixels: Pixels) -> Outputs:
        return self.session().run(None, {"pixels": pixels})

    def _open_for(self, shape: tuple[int, ...]) -> InferenceSession:
        axes = zip(self.session().get_inputs()[0].shape, shape, strict=True)
        return open_session(self._path, 1, self._device, {name: size for name, size in axes if isinstance(name, str)})

    def session(self) -> InferenceSession:
        """For the calling thread."""
        threads = 1 if is_worker() and not self._batcher else self._threads
        with self._lock:
            if threads not in self._sessions:
                self._sessions[threads] = open_session(self._path, threads, self._device)
            return self._sessions[threads]


def open_session(
    model: Path | bytes, threads: int, device: Device = DEVICES[DEFAULT_DEVICE], axes: Mapping[str, int] = {}
) -> InferenceSession:
    """`axes` fixes the lengths of the graph's named axes."""
    options = onnxruntime.SessionOptions()
    for axis, length in axes.items():
        options.add_free_dimension_override_by_name(axis, length)
    options.intra_op_num_threads = threads
    # Threads that spin after a run would starve the other network, and burn an idle machine's CPU.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.enable_mem_pattern = False  # it keeps a plan and a block of memory for each size of picture
    options.log_severity_level = 4  # errors are raised, so they need not be printed too
    if device.is_accelerator:
        _prepare(device, options, model)
    provider, *helpers = device.providers
    try:
        session = InferenceSession(model, options, [(provider, dict(device.options)), *helpers], enable_fallback=False)
    except Exception as error:  # its errors share no narrower base
        where = f" on the device {device.name}" if device.is_accelerator else ""
        name = model if isinstance(model, Path) else "model"
        raise ModelError(f"{name}: cannot be loaded{where} ({str(error).strip()})") from error
    if provider not in session.get_providers():  # without its driver, ONNX Runtime goes on with the CPU
        raise ModelError(f"device {device.name}: {provider} did not start; check its driver and libraries")
    return session


def _prepare(device: Device, options: onnxruntime.SessionOptions, model: Path | bytes) -> None:
    if device.providers[0] not in onnxruntime.get_available_providers():
        raise ModelError(f"device {device.name}: this ONNX Runtime cannot use it; that takes {device.package}")
    if "CUDAExecutionProvider" in device.providers:
        onnxruntime.preload_dlls()  # finds the CUDA libraries that pip installs
    if "OpenVINOExecutionProvider" in device.providers:  # it optimises best from the plain graph
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        if isinstance(model, Path) and b"DequantizeLinear" in model.read_bytes():
            raise ModelError(f"{model}: OpenVINO computes wrong boxes from int8 graphs; use the float model")
