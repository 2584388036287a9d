"""The format of CodeProject.AI Server's licence plate module."""

import time
from typing import Any

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from platewise.results import Plate
from platewise.results.vehicle import vehicle_field
from platewise.server.readers import Readers
from platewise.server.routes.describing import UPLOAD_REFUSALS, fraction, refusals, upload_body
from platewise.server.services import AllServices
from platewise.server.uploads import Upload

router = APIRouter(tags=["Reading"])

_MODULE = {
    "moduleId": "ALPR",
    "moduleName": "platewise",
    "command": "alpr",
    "executionProvider": "CPU",
    "canUseGPU": False,
    "processedBy": "localhost",
}


class Failure(BaseModel):
    success: bool
    error: str


@router.post("/v1/image/alpr", include_in_schema=False)
@router.post("/v1/image/alpr/", include_in_schema=False)
@router.post("/v1/vision/alpr/", include_in_schema=False)
@router.post(
    "/v1/vision/alpr",
    summary="Read A Picture, In CodeProject.AI's Format",
    responses=refusals(*UPLOAD_REFUSALS, model=Failure),
    openapi_extra=upload_body(min_confidence=fraction("Leave out plates that are read less surely")),
)
async def alpr(request: Request, services: AllServices) -> JSONResponse:
    """The form's first file is read, whatever its field is called."""
    began = time.perf_counter()
    try:
        body, status, headers = await services.readers.answer(request, _read), 200, None
    except HTTPException as refusal:
        body, status, headers = {"success": False, "error": refusal.detail}, refusal.status_code, refusal.headers
    return JSONResponse(body | _MODULE | {"code": status, "analysisRoundTripMs": _since(began)}, status, headers)


@router.api_route("/v1/vision/custom/list", methods=["GET", "POST"], include_in_schema=False)
async def custom_models() -> dict[str, Any]:
    """Recorders may ask for the custom object models before they send a picture."""
    return {"success": True, "models": []}


def _read(readers: Readers, upload: Upload) -> dict[str, Any]:
    least = upload.fraction("min_confidence") or 0
    began = time.perf_counter()
    plates = readers.pipeline().read(upload.picture)
    milliseconds = _since(began)
    predictions = [_prediction(plate) for plate in plates if plate.text and plate.confidence >= least]
    labels = ", ".join(prediction["label"] for prediction in predictions)
    return {
        "success": True,
        "predictions": predictions,
        "count": len(predictions),
        "message": f"Found {labels}" if predictions else "No plates found",
        "processMs": milliseconds,
        "inferenceMs": milliseconds,
    }


def _prediction(plate: Plate) -> dict[str, Any]:
    box = dict(zip(("x_min", "y_min", "x_max", "y_max"), map(round, plate.box), strict=True))
    reading = {"confidence": round(plate.confidence, 4), "label": f"Plate: {plate.text}", "plate": plate.text}
    return reading | box | vehicle_field(plate.vehicle)


def _since(began: float) -> int:
    return round((time.perf_counter() - began) * 1000)
