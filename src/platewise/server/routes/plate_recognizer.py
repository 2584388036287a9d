"""The format of Plate Recognizer's Snapshot SDK."""

import json
import time
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import JSONResponse

from platewise.errors import OptionError
from platewise.reading.verdict import unread
from platewise.redaction import covering
from platewise.results import Plate, Vehicle
from platewise.server.readers import Readers
from platewise.server.routes.describing import UPLOAD_REFUSALS, refusals, upload_body
from platewise.server.services import AllServices
from platewise.server.uploads import Upload, as_fraction
from platewise.text.formats import choose_regions

router = APIRouter(tags=["Reading"])

_MAX_CALLS = 2**31 - 1  # there is no limit, but Home Assistant subtracts the calls from this
_PLAUSIBLE = 0.25
"""Home Assistant opens a gate for any of the candidates, so long shots are left out."""
_BOX_KEYS = ("xmin", "ymin", "xmax", "ymax")
_NO_VEHICLE = {"score": 0.0, "type": "Unknown", "box": dict.fromkeys(_BOX_KEYS, 0)}
# The format has no word for a car or a truck of any shape, so each gets its commonest.
_VEHICLE_TYPES = {"car": "Sedan", "motorcycle": "Motorcycle", "bus": "Bus", "truck": "Big Truck"}
_NO_MAKE_OR_COLOUR = {
    "model_make": [{"make": "Unknown", "model": "Unknown", "score": 0.0}],
    "color": [{"color": "unknown", "score": 0.0}],
    "orientation": [{"orientation": "Unknown", "score": 0.0}],
}


@router.post("/v1/plate-reader", include_in_schema=False)
@router.post(
    "/v1/plate-reader/",
    summary="Read A Picture, In Plate Recognizer's Format",
    responses=refusals(*(status for status in UPLOAD_REFUSALS if status != 401)),
    openapi_extra=upload_body(
        regions={"type": "array", "items": {"type": "string"}, "description": "Hints, such as gb or us-ca"},
        camera_id={"type": "string"},
        timestamp={"type": "string"},
        mmc={"type": "string", "description": "true adds make, model, colour and orientation, all unknown"},
        config={"type": "string", "default": "{}", "description": "JSON, with region, mode, thresholds and the like"},
    ),
)
async def plate_reader(request: Request, services: AllServices) -> JSONResponse:
    """Takes `Authorization: Token TOKEN` too. `upload_url` is refused."""
    try:
        body, status, headers = await services.readers.answer(request, _read), 200, None
    except HTTPException as refusal:
        status, headers = 403 if refusal.status_code == 401 else refusal.status_code, refusal.headers
        body = {"detail": refusal.detail, "status_code": status}
    # Home Assistant reads `usage` after an error too.
    return JSONResponse(body | {"usage": {"calls": services.readers.calls, "max_calls": _MAX_CALLS}}, status, headers)


def _read(readers: Readers, upload: Upload) -> dict[str, Any]:
    began = time.perf_counter()
    config = _config(upload)
    with_make = (upload.text("mmc") or "").lower() in ("true", "1")
    shape = _by_vehicle if config.get("detection_mode") == "vehicle" else _by_plate
    results = [shape(plate) | (_NO_MAKE_OR_COLOUR if with_make else {}) for plate in _plates(readers, upload, config)]
    width, height = upload.picture.size
    return {
        "processing_time": round((time.perf_counter() - began) * 1000, 3),
        "results": results,
        "filename": upload.filename,
        "version": 1,
        "camera_id": upload.text("camera_id"),
        "timestamp": upload.text("timestamp") or datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
        "image_width": width,
        "image_height": height,
    }


def _config(upload: Upload) -> dict[str, Any]:
    """Clients fill the options that are not set with all sorts of values, so those are passed over."""
    try:
        config = json.loads(upload.text("config") or "{}")
    except (ValueError, RecursionError):
        raise HTTPException(400, "config is not JSON") from None
    return config if isinstance(config, dict) else {}


def _plates(readers: Readers, upload: Upload, config: dict[str, Any]) -> list[Plate]:
    hints = (code for field in upload.all("regions") for code in field.replace(",", " ").split())
    regions = sorted({known for code in hints if (known := _known_region(code))})
    strict = config.get("region") == "strict" and (bool(regions) or readers.has_region)
    threshold = as_fraction(config.get("threshold_d"))
    if config.get("mode") == "redaction":  # what cannot be read must be covered too
        pipeline = readers.pipeline(regions, threshold=covering.THRESHOLD if threshold is None else threshold)
        found = pipeline.locate(upload.picture)
        read = pipeline.read_at(upload.picture, found)
        return [plate or unread(detection) for plate, detection in zip(read, found, strict=True)]
    least = as_fraction(config.get("threshold_o")) or 0
    plates = readers.pipeline(regions, strict, threshold).read(upload.picture)
    return [plate for plate in plates if plate.text and plate.confidence >= least]


@lru_cache(256)
def _known_region(code: str) -> str | None:
    """A hint for a state that we do not know counts for its country, and one for such a country for nothing."""
    for wider in (code, code.partition("-")[0]):
        try:
            choose_regions([wider])
        except OptionError:
            continue
        return wider.lower()
    return None


def _by_plate(plate: Plate) -> dict[str, Any]:
    others = [candidate for candidate in plate.candidates if candidate.confidence >= _PLAUSIBLE]
    candidates = [
        {"score": round(score, 3), "plate": text.lower()} for text, score in [(plate.text, plate.confidence), *others]
    ]
    return {
        "box": _box(plate.box),
        **candidates[0],
        "dscore": round(plate.score, 3),
        "region": {"code": plate.region or "unknown", "score": candidates[0]["score"] if plate.region else 0.0},
        "candidates": candidates,
        "vehicle": _vehicle(plate.vehicle),
    }


def _by_vehicle(plate: Plate) -> dict[str, Any]:
    result = _by_plate(plate)
    props = {
        "plate": [{"value": candidate["plate"], "score": candidate["score"]} for candidate in result["candidates"]],
        "region": [{"value": result["region"]["code"], "score": result["region"]["score"]}],
    }
    return {
        "plate": {"type": "Plate", "box": result["box"], "score": result["dscore"], "props": props},
        "vehicle": result["vehicle"] | {"props": {}},
    }


def _vehicle(vehicle: Vehicle | None) -> dict[str, Any]:
    if vehicle is None:
        return _NO_VEHICLE
    return {"score": round(vehicle.score, 3), "type": _VEHICLE_TYPES[vehicle.kind], "box": _box(vehicle.box)}


def _box(box: tuple[float, float, float, float]) -> dict[str, int]:
    return dict(zip(_BOX_KEYS, map(round, box), strict=True))
