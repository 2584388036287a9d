"""Putting the routes, the guards and the web app together."""

import logging
from functools import cache, partial
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse
from fastapi_offline import FastAPIOffline
from pydantic import ValidationError
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from platewise.errors import DataError, ImageError, OptionError
from platewise.server.metrics import CountingRequests, Metrics
from platewise.server.routes import codeproject, events, plate_recognizer, read, review, schemas, status
from platewise.server.routes.describing import TOKEN_SCHEME
from platewise.server.services import Services
from platewise.server.webapp import mount_webapp

logger = logging.getLogger(__name__)

_PRIVATE_HEADERS = [
    (b"cache-control", b"no-store"),  # an erased crop must not live on in a browser's cache
    (b"cross-origin-resource-policy", b"same-origin"),  # nor be shown by another website's <img>
    (b"x-content-type-options", b"nosniff"),
]


def create_app(services: Services) -> FastAPI:
    app = FastAPIOffline(
        title="platewise",
        summary="Licence plate recognition, offline.",
        version=version("platewise"),
        redoc_url=None,
        static_url="/docs/static",
        swagger_ui_parameters={"validatorUrl": None},  # or the page would show a badge from swagger.io
        # Its spans hold each query, and so the plates that were searched for.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.services, app.state.metrics = services, Metrics(services)
    for routes in (read, plate_recognizer, codeproject, events, review, status):
        app.include_router(routes.router)
    app.openapi = cache(partial(_description, app))  # type: ignore[method-assign]
    mount_webapp(app)

    app.add_exception_handler(RequestValidationError, _malformed)
    app.add_exception_handler(ValidationError, _malformed)
    app.add_exception_handler(OptionError, _senseless)
    app.add_exception_handler(ImageError, _senseless)
    app.add_exception_handler(DataError, _unavailable)
    app.add_middleware(_KeepingPrivate)
    app.add_middleware(CountingRequests, metrics=app.state.metrics)
    if services.access.origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=services.access.origins,
            allow_methods=["GET", "POST", "PUT"],
            allow_headers=["Authorization", "Content-Type"],
            allow_private_network=True,
        )
    return app


def _description(app: FastAPI) -> dict[str, Any]:
    """Add what FastAPI cannot see, because routes check tokens and take in bodies themselves."""
    openapi = FastAPI.openapi(app)
    posted = schemas.ONE_POSTED.json_schema(ref_template="#/components/schemas/{model}")["$defs"]
    openapi["components"]["schemas"] |= posted
    openapi["components"]["securitySchemes"] = TOKEN_SCHEME
    openapi["security"] = [{"token": []}, {}]
    return openapi


async def _malformed(request: Request, error: Any) -> JSONResponse:
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"])) or "body"
    return JSONResponse({"detail": f"{place}: {first['msg']}"}, 422)


async def _senseless(request: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, 400)


async def _unavailable(request: Request, error: Exception) -> JSONResponse:
    logger.warning("%s", error)
    return JSONResponse({"detail": str(error)}, 503, {"Retry-After": "5"})


class _KeepingPrivate:
    """ASGI middleware for the API's answers."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_PRIVATE_HEADERS]
            await send(message)

        await self._app(scope, receive, send_with_headers if scope.get("path", "").startswith("/v1/") else send)
