"""Serving the web app at `/`."""

import hashlib
import logging
import os
import threading
from collections.abc import Mapping
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response

from platewise.errors import ModelError
from platewise.reading.folders import Role
from platewise.server.webapp_export import APP, browser_model, webapp_files

logger = logging.getLogger(__name__)

# Not from `mimetypes`, which on Windows takes what the registry says of .js.
_MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".json": "application/json",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".txt": "text/plain",
    ".webmanifest": "application/manifest+json",
}
_HEADERS = {
    "Cache-Control": "no-cache",
    "Cross-Origin-Embedder-Policy": "require-corp",  # with the next, this lets WebAssembly use threads
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
# The page states the rest of its policy itself, so that it holds on static hosts too.
_PAGE_POLICY = "frame-ancestors 'none'"
_WORKER_POLICY = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'"


def mount_webapp(app: FastAPI) -> None:
    """The app needs no token: it holds no data, and asks the API for all that it shows."""
    reading, turn = app.state.services.settings.reading, threading.Lock()

    @cache  # most servers never get a browser's visit, so they need not hold the files
    def files_with_tags() -> dict[str, tuple[bytes, str]]:
        files = webapp_files(_model(reading, "detector"), _model(reading, "reader"), has_server=True)
        return {name: (content, f'"{hashlib.sha256(content).hexdigest()[:32]}"') for name, content in files.items()}

    def serve(request: Request) -> Response:
        name = request.scope["path"].removeprefix("/") or "index.html"
        with turn:
            files = files_with_tags()
        if name not in files:
            raise HTTPException(404)
        (content, tag), suffix = files[name], PurePosixPath(name).suffix
        policy = _PAGE_POLICY if suffix == ".html" else _WORKER_POLICY
        headers = _HEADERS | {"ETag": tag, "Content-Security-Policy": policy}
        if tag in request.headers.get("if-none-match", ""):
            return Response(status_code=304, headers=headers)
        return Response(content, headers=headers, media_type=_MEDIA_TYPES.get(suffix, "application/octet-stream"))

    # A route for every path would turn the API's 404s and redirects into 405s.
    routes = [f"/{path.name}/{{name:path}}" if path.is_dir() else f"/{path.name}" for path in APP.iterdir()]
    for route in ("/", "/generated/{name}", *routes):
        app.add_api_route(route, serve, methods=["GET", "HEAD"], include_in_schema=False)


def _model(reading: Mapping[str, Any], role: Role) -> Path:
    """The server's own model if a browser can run it, or else the shipped one."""
    if isinstance(name := reading.get(role), str | os.PathLike):
        try:
            return browser_model(name, role)
        except ModelError as error:
            logger.warning("%s; the app gets the shipped %s", error, role)
    return browser_model(None, role)
