"""What the web app takes from Python, so that it is not typed twice: tuning constants, model specs and formats."""

from dataclasses import asdict
from importlib import import_module
from typing import Any

from platewise.reading.folders import ModelSpec
from platewise.results.plate import SURE_CONFIDENCE
from platewise.text.formats import Formats, choose_regions
from platewise.text.patterns import all_regions

# The modules whose constants app/engine/ asks for.
_PORTED = {
    "imaging": ("contrast", "warping"),
    "text": ("ctc", "ranking"),
    "results": ("plate",),
    "reading": ("box_detector", "looks", "verdict"),
    "video": ("camera", "captions", "following", "passages", "sightings", "tracking", "tracks", "voting"),
}
_GROUP_NAMES = {"au": "Australia", "ca": "Canada", "eu": "European Union"}


def engine_settings(detector: ModelSpec, reader: ModelSpec) -> dict[str, Any]:
    modules = [f"{package}.{name}" for package, names in _PORTED.items() for name in names]
    return {
        "constants": {module: _constants(module) for module in modules},
        "models": {"detector": asdict(detector), "reader": asdict(reader)},
        "formats": Formats().as_json(),
    }


def page_settings(has_server: bool) -> dict[str, Any]:
    return {"hasServer": has_server, "regions": _region_choices(), "sureConfidence": SURE_CONFIDENCE}


def _region_choices() -> list[dict[str, Any]]:
    """What `--region` takes: each code with its name and the regions that it stands for."""
    regions = all_regions()
    groups = {group for region in regions.values() for group in region.groups}
    groups |= {code.partition("-")[0] for code in regions} - regions.keys()
    names = {code: region.name for code, region in regions.items()}
    names |= {code: _GROUP_NAMES.get(code, code.replace("-", " ").title()) for code in groups}
    choices = []
    for code, name in sorted(names.items(), key=lambda item: item[1]):
        kind = "country" if len(code) == 2 and code != "eu" else "group" if code in groups else "state"
        members = [region.code for region in choose_regions([code])]
        choices.append({"code": code, "name": name, "kind": kind, "members": members})
    return choices


def _constants(module: str) -> dict[str, Any]:
    named = vars(import_module(f"platewise.{module}")).items()
    return {
        name.lstrip("_"): value
        for name, value in named
        if name.isupper() and isinstance(value, int | float | str | tuple | dict)
    }
