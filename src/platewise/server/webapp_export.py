"""The web app as a set of files: those in app/, the two models, and what is generated from Python."""

import hashlib
import json
from pathlib import Path

from platewise.errors import DataError, ModelError, OptionError
from platewise.reading.folders import ONNX_FILE, ModelName, ModelSpec, Role, locate_model
from platewise.reading.loading import load_model
from platewise.server.webapp_settings import engine_settings, page_settings

APP = Path(__file__).with_name("app")
_KINDS: dict[Role, str] = {"detector": "boxes", "reader": "ctc"}
_SERVICE_WORKER = "service-worker.js"
_RELEASE = "const RELEASE = null;"
_ENGINE_SETTINGS = "generated/engine.json"


def export_webapp(folder: Path, detector: ModelName = None, reader: ModelName = None) -> None:
    """Write the app for a static host, to a new folder or over an earlier export."""
    files = webapp_files(browser_model(detector, "detector"), browser_model(reader, "reader"), has_server=False)
    try:
        if folder.exists() and any(folder.iterdir()) and not (folder / _ENGINE_SETTINGS).exists():
            raise OptionError(f"{folder}: not empty; name a new folder, or that of an earlier export")
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
    except OSError as error:
        raise DataError(f"{folder}: {error.strerror}") from error


def browser_model(name: ModelName, role: Role) -> Path:
    """The model's folder. Raises ModelError unless the app can run it."""
    folder = locate_model(name, role)
    if (kind := ModelSpec.load(folder).kind) != _KINDS[role]:
        raise ModelError(f"{name}: the web app runs a {role} of kind {_KINDS[role]!r}, and this one is {kind!r}")
    load_model(folder, role, 1)  # a damaged file should fail here, not on a phone
    return folder


def webapp_files(detector: Path, reader: Path, *, has_server: bool) -> dict[str, bytes]:
    """Each file by its path in a URL. `has_server` says that the app's own address is an API too."""
    sources = (path for path in sorted(APP.rglob("*")) if path.is_file() and not path.name.startswith("."))
    files = {path.relative_to(APP).as_posix(): path.read_bytes() for path in sources} | {
        "generated/detector.onnx": (detector / ONNX_FILE).read_bytes(),
        "generated/reader.onnx": (reader / ONNX_FILE).read_bytes(),
        _ENGINE_SETTINGS: _json(engine_settings(ModelSpec.load(detector), ModelSpec.load(reader))),
        "generated/page.json": _json(page_settings(has_server)),
    }
    # Browsers update when the service worker's bytes change, so it holds a digest of everything.
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    offline = [name for name in files if name != _SERVICE_WORKER and not name.endswith(".txt")]
    release = json.dumps({"id": hashlib.sha256(_json(digests)).hexdigest()[:16], "files": offline})
    worker = files.pop(_SERVICE_WORKER).decode().replace(_RELEASE, _RELEASE.replace("null", release))
    return files | {_SERVICE_WORKER: worker.encode()}  # last, so that a host never offers half an export as an update


def _json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()
