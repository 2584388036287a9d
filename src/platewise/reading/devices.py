"""Where the networks run."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from platewise.errors import OptionError


@dataclass(frozen=True)
class Device:
    name: str
    providers: tuple[str, ...]
    """ONNX Runtime's. The first must work; the others take the layers that it has no kernel for."""
    package: str = "onnxruntime"
    options: Mapping[str, str] = field(default_factory=dict)
    """Of the first provider."""
    fixed_shapes: bool = False
    """Whether it is slow to go from one shape of input to another."""

    @property
    def is_accelerator(self) -> bool:
        return self.providers != _CPU


_CPU, _CUDA = ("CPUExecutionProvider",), ("CUDAExecutionProvider",)
_OPENVINO = ("OpenVINOExecutionProvider",)
# By default each session would try all of cuDNN's kernels, and take up to twice the memory that it needs.
_CUDA_OPTIONS = {"cudnn_conv_algo_search": "HEURISTIC", "arena_extend_strategy": "kSameAsRequested"}
DEVICES = {
    device.name: device
    for device in (
        Device("cpu", _CPU),
        Device("cpu-float", _CPU),
        Device("cuda", _CUDA, "onnxruntime-gpu", _CUDA_OPTIONS, fixed_shapes=True),
        Device("tensorrt", ("TensorrtExecutionProvider", *_CUDA), "onnxruntime-gpu", fixed_shapes=True),
        Device("openvino", _OPENVINO, "onnxruntime-openvino", {"device_type": "CPU"}),
        Device("openvino-gpu", _OPENVINO, "onnxruntime-openvino", {"device_type": "GPU"}),
        Device("coreml", ("CoreMLExecutionProvider",), "onnxruntime for macOS", {"ModelFormat": "MLProgram"}),
    )
}
DEFAULT_DEVICE = "cpu"

_current = ContextVar("device", default=DEFAULT_DEVICE)


def current_device() -> Device:
    """The device of the pipeline whose models are being loaded."""
    return DEVICES[_current.get()]


@contextmanager
def loading_for(name: str) -> Iterator[None]:
    if name not in DEVICES:
        raise OptionError(f"unknown device {name!r}: the known ones are {', '.join(DEVICES)}")
    token = _current.set(name)
    try:
        yield
    finally:
        _current.reset(token)
