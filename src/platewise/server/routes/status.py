"""Health and metrics."""

from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from pydantic import BaseModel

from platewise.server.routes.describing import refusals
from platewise.server.services import AllServices, LogServices

router = APIRouter(tags=["Status"])


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    name: Literal["platewise"] = "platewise"
    version: str
    token_required: bool


@router.head("/health", include_in_schema=False)
@router.get("/health", openapi_extra={"security": []})
async def health(request: Request, services: AllServices) -> Health:
    """Needs no token, and answers at once even while the queue is full."""
    return Health(version=request.app.version, token_required=bool(services.settings.token))


@router.get("/metrics", response_class=PlainTextResponse, responses=refusals(401, 403, 503))
def metrics(request: Request, services: LogServices) -> Response:
    """For Prometheus. Guarded like the log, since it names cameras and receivers."""
    return Response(generate_latest(request.app.state.metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
