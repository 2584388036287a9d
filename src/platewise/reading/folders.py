"""Model folders: what `model.json` says, and where a named model is found."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from platewise.errors import ModelError

FORMAT_VERSION = 1
SPEC_FILE, ONNX_FILE, WEIGHTS_FILE, CARD_FILE = "model.json", "model.onnx", "weights.safetensors", "README.md"
INT8_FILE = "model.int8.onnx"
"""The shipped models have this beside their float graph, which browsers and GPUs run faster."""
SHIPPED = Path(__file__).parents[1] / "models"
_OUR_FILES = (SPEC_FILE, "*.json", "*.onnx", "*.safetensors", CARD_FILE)
_HUB_ID = re.compile(r"(?P<scheme>hf://)?(?P<repo>(?P<owner>\w[\w.-]*)/\w[\w.-]*)(?:@(?P<revision>[\w./-]+))?")

Role = Literal["detector", "reader"]
ModelName = str | os.PathLike[str] | None


@dataclass(frozen=True)
class ModelSpec:
    """The content of `model.json`."""

    role: Role
    kind: str
    """Which loader runs the model: one of `reading/loading.py`, or one that a package registers."""
    network: str = ""
    """Which PyTorch module `weights.safetensors` fits."""
    input_size: tuple[int, int] = (0, 0)
    """Width and height: a reader's crop, or the view that a detector searches a usual photo at."""
    margin: tuple[float, float] = (0.0, 0.0)
    """The room on each side of the plate in a reader's crop, as shares of the plate's width and height."""
    alphabet: tuple[str, ...] = ()
    design: dict[str, Any] = field(default_factory=dict, hash=False)
    """The network's own options, such as its width."""

    @classmethod
    def load(cls, folder: Path) -> "ModelSpec":
        path = folder / SPEC_FILE
        try:
            fields = json.loads(path.read_bytes())
            if (version := fields.pop("format")) != FORMAT_VERSION:
                raise ModelError(f"{path}: format {version!r} needs a newer platewise; this one reads {FORMAT_VERSION}")
            spec = cls(**fields | {"design": dict(fields.get("design", {}))})
            (width, height), (x, y) = map(int, spec.input_size), map(float, spec.margin)
            if not (0 <= x < 10 and 0 <= y < 10):
                raise ValueError("the margins must be from 0 to 10")
            return replace(spec, input_size=(width, height), margin=(x, y), alphabet=tuple(map(str, spec.alphabet)))
        except FileNotFoundError:
            raise ModelError(f"{folder}: not a model folder, as it has no {SPEC_FILE}") from None
        except (OSError, ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError) as error:
            raise ModelError(f"{path}: not a model description ({error})") from error

    def save(self, folder: Path) -> None:
        fields = {"format": FORMAT_VERSION} | asdict(self)
        if not self.design:
            del fields["design"]
        lines = (f'  "{name}": {json.dumps(value, ensure_ascii=False)}' for name, value in fields.items())
        (folder / SPEC_FILE).write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def locate_model(name: ModelName, role: Role) -> Path:
    """The folder of the shipped model (for None), of a local one, or of one fetched by its Hugging Face id."""
    folder = SHIPPED / role if name is None else find_model(name)
    if (found := ModelSpec.load(folder).role) != role:
        raise ModelError(f"{name}: this model is a {found}, not a {role}")
    return folder


def find_model(
    name: str | os.PathLike[str], files: Sequence[str] = _OUR_FILES, what: str = "a platewise model"
) -> Path:
    """Of a repository, only `files` are fetched, and it must have the first of them."""
    if Path(name).is_dir():
        return Path(name)
    hub_id = _HUB_ID.fullmatch(name) if isinstance(name, str) else None
    # A slip in `runs/reader` must not send that name to the hub.
    if hub_id is None or (not hub_id["scheme"] and Path(hub_id["owner"]).exists()):
        raise ModelError(f"{name}: no such model folder")
    return _download(hub_id["repo"], hub_id["revision"], files, what)


def _download(repo: str, revision: str | None, files: Sequence[str], what: str) -> Path:
    from huggingface_hub import hf_hub_download, snapshot_download
    from huggingface_hub.utils.tqdm import tqdm

    class LateBar(tqdm):
        """Shows after a second, so not for files that are cached. `delay` alone lets a change of title through."""

        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"delay": 1})

        def display(self, *args: Any, **options: Any) -> Any:
            return self.format_dict["elapsed"] >= self.delay and super().display(*args, **options)

    try:
        hf_hub_download(repo, files[0], revision=revision)  # before any large file of a repository of another kind
        return Path(snapshot_download(repo, revision=revision, allow_patterns=list(files), tqdm_class=LateBar))
    except Exception as error:  # the hub's client lets its HTTP library's own errors through
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(f"{repo}: neither a model folder nor {what} on Hugging Face ({cause})") from error
