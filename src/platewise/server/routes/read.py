"""Our own route for reading a picture."""

import time
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from platewise.server.readers import Readers
from platewise.server.routes.describing import UPLOAD_REFUSALS, fraction, refusals, upload_body
from platewise.server.routes.schemas import Vehicle
from platewise.server.services import AllServices
from platewise.server.uploads import Upload

router = APIRouter(tags=["Reading"])


class Candidate(BaseModel):
    text: str
    confidence: float


class Plate(BaseModel):
    text: str = Field(description="Without separators; empty if the plate cannot be read")
    confidence: float
    box: list[float] = Field(description="Left, top, right, bottom, in pixels of the upright picture")
    corners: list[list[float]] = Field(description="Clockwise from the plate's top left")
    score: float = Field(description="How sure the detector is that this is a plate")
    rows: list[str]
    char_confidences: list[float]
    candidates: list[Candidate] = Field(description="The next-best texts")
    formatted: str
    region: str | None
    vehicle: Vehicle | None = Field(None, description="Only where the server has --vehicles, and found it")


class Reading(BaseModel):
    plates: list[Plate] = Field(description="Best first")
    width: int
    height: int
    milliseconds: float


@router.post(
    "/v1/read",
    response_model=Reading,
    responses=refusals(*UPLOAD_REFUSALS),
    openapi_extra=upload_body(
        region={"type": "string", "description": "Formats that settle close calls, as in br,eu", "example": ""},
        strict={"type": "boolean", "default": False, "description": "Give only texts that fit a format of the region"},
        crop={"type": "boolean", "default": False, "description": "The picture is one plate"},
        threshold=fraction("The least detector score"),
    ),
)
async def read_a_picture(request: Request, services: AllServices) -> JSONResponse:
    """Nothing is stored. With a bare picture as the body, give the options in the query."""
    return JSONResponse(await services.readers.answer(request, _read))


def _read(readers: Readers, upload: Upload) -> dict[str, Any]:
    upload.check_all_is_used("region", "strict", "crop", "threshold")
    began = time.perf_counter()
    pipeline = readers.pipeline(upload.all("region"), upload.flag("strict"), upload.fraction("threshold"))
    plates = pipeline.read(upload.picture, crop=upload.flag("crop"))
    width, height = upload.picture.size
    return {
        "plates": [plate.to_dict() for plate in plates],
        "width": width,
        "height": height,
        "milliseconds": round((time.perf_counter() - began) * 1000, 1),
    }
