"""Converting a detector that comes without ONNX. Only this needs PyTorch, and it happens once."""

import hashlib
import io
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from platewise.errors import ModelError
from platewise.imaging.geometry import Size
from platewise.reading.runtime import open_session

PIXELS, OUTPUTS = "pixel_values", ["logits", "pred_boxes"]
_VERSION = 1  # of the conversion; part of the cached file's name
_OPSET = 17
_TRACED_SIZE, _CHECKED_SIZE = (160, 128), (192, 224)
_RESNET_DEPTHS = {"resnet50": [3, 4, 6, 3], "resnet101": [3, 4, 23, 3]}
# The original DETR names its ResNet as timm does. transformers has the same network, and timm needs torchvision.
_TIMM_NAMES = {
    r"\.model\.conv1\.": ".model.embedder.embedder.convolution.",
    r"\.model\.bn1\.": ".model.embedder.embedder.normalization.",
    **{rf"\.model\.layer{n + 1}\.": f".model.encoder.stages.{n}.layers." for n in range(4)},
    **{rf"\.conv{n + 1}\.": f".layer.{n}.convolution." for n in range(3)},
    **{rf"\.bn{n + 1}\.": f".layer.{n}.normalization." for n in range(3)},
    r"\.downsample\.0\.": ".shortcut.convolution.",
    r"\.downsample\.1\.": ".shortcut.normalization.",
}


def converted(weights: Path, fixed_size: Size | None) -> Path:
    """The ONNX file of the detector that these weights belong to, in the user's cache."""
    from filelock import FileLock
    from platformdirs import user_cache_path

    if not weights.is_file():
        raise ModelError(f"{weights.parent}: has neither an ONNX file nor {weights.name}")
    stat = weights.stat()
    identity = ascii((_VERSION, weights.resolve(), stat.st_size, stat.st_mtime_ns, fixed_size))
    graph = user_cache_path("platewise", appauthor=False) / f"{hashlib.sha256(identity.encode()).hexdigest()[:32]}.onnx"
    if not graph.exists():
        graph.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(graph.with_suffix(".lock")):
            if not graph.exists():  # another process may have been quicker
                graph.with_suffix(".part").write_bytes(_convert(weights.parent, fixed_size))
                graph.with_suffix(".part").replace(graph)
    return graph


def _convert(folder: Path, fixed_size: Size | None) -> bytes:
    try:
        import onnx  # noqa: F401  # the exporter imports it only after the slow part
        import torch  # noqa: F401
        import transformers
    except ModuleNotFoundError as error:
        raise ModelError(
            f"{folder}: has no ONNX file, and making one needs {error.name}: pip install '.[vehicles]'"
        ) from error
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()  # it warns of batch norm's counters, which do not matter
    try:
        with warnings.catch_warnings(action="ignore"):
            return _to_onnx(_load(folder), fixed_size)
    except Exception as error:  # these libraries' errors share no narrower base
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(f"{folder}: cannot be converted to ONNX ({cause})") from error
    finally:
        transformers.logging.set_verbosity(verbosity)


def _load(folder: Path) -> Any:
    import torch
    from transformers import AutoConfig, AutoModelForObjectDetection, ResNetConfig

    config, names = AutoConfig.from_pretrained(folder, trust_remote_code=False), None
    backbone = getattr(getattr(config, "backbone_config", None), "backbone", None)
    if backbone in _RESNET_DEPTHS and not getattr(config, "dilation", False):
        config.backbone_config = ResNetConfig(depths=_RESNET_DEPTHS[backbone], out_indices=[1, 2, 3, 4])  # type: ignore[call-arg]
        names = _TIMM_NAMES
    network, report = AutoModelForObjectDetection.from_pretrained(
        folder,
        config=config,
        key_mapping=names,
        dtype=torch.float32,
        attn_implementation="eager",
        trust_remote_code=False,
        output_loading_info=True,
    )
    if report["missing_keys"]:
        raise ValueError(f"its weights lack {min(report['missing_keys'])}")
    return network.eval()


def _to_onnx(network: Any, fixed_size: Size | None) -> bytes:
    """Export, and check the result against PyTorch on another picture."""
    import torch

    class Outputs(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.network = network

        def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor, ...]:
            answer = self.network(pixels)
            return tuple(answer[name] for name in OUTPUTS)

    rng, module, file = np.random.default_rng(0), Outputs().eval(), io.BytesIO()
    traced, checked = (
        rng.random((1, 3, *(fixed_size or size)[::-1]), np.float32) for size in (_TRACED_SIZE, _CHECKED_SIZE)
    )
    with torch.no_grad():
        torch.onnx.export(
            module,
            (torch.from_numpy(traced),),
            file,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=_OPSET,
            input_names=[PIXELS],
            output_names=OUTPUTS,
            dynamic_axes=None if fixed_size else {PIXELS: {2: "height", 3: "width"}},
        )
        expected = module(torch.from_numpy(checked))
    found = open_session(file.getvalue(), 1).run(OUTPUTS, {PIXELS: checked})
    for name, ours, theirs in zip(OUTPUTS, found, expected, strict=True):
        # Detectors that rank their queries may order near ties otherwise.
        if not np.allclose(np.sort(ours, 1), np.sort(theirs.numpy(), 1), rtol=1e-2, atol=5e-2):
            raise ValueError(f"the result differs from PyTorch in its {name}")
    return file.getvalue()
