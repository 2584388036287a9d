"""OpenAPI descriptions for routes that take in their own bodies, which FastAPI would buffer without a bound."""

from typing import Any

from pydantic import BaseModel

TOKEN_SCHEME = {"token": {"type": "http", "scheme": "bearer"}}
_BINARY = {"type": "string", "format": "binary"}
_MEANINGS = {
    400: "The picture or an option is malformed",
    401: "The token is missing or wrong",
    403: "The caller is not allowed",
    404: "There is no such event, plate or crop",
    408: "The body came too slowly",
    409: "The event has no crop to learn from",
    413: "The body is too large",
    415: "The body is not JSON",
    422: "A field or parameter is malformed",
    503: "The queue is full, or the log is busy; try again",
}
UPLOAD_REFUSALS = (400, 401, 403, 408, 413, 503)


class Problem(BaseModel):
    detail: str


def refusals(*statuses: int, model: type[BaseModel] = Problem) -> dict[int | str, dict[str, Any]]:
    return {status: {"description": _MEANINGS[status], "model": model} for status in statuses}


def upload_body(**options: dict[str, Any]) -> dict[str, Any]:
    """A picture with these options: in a form, in JSON, or bare."""

    def schema(picture: dict[str, str]) -> dict[str, Any]:
        return {"schema": {"type": "object", "required": ["upload"], "properties": {"upload": picture, **options}}}

    content = {
        "multipart/form-data": schema(_BINARY),
        "application/json": schema({"type": "string", "description": "The picture in base64, or as a data: URL"}),
        "application/octet-stream": {"schema": _BINARY},
    }
    return {"requestBody": {"required": True, "content": content}}


def json_body(schema: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


def fraction(description: str) -> dict[str, Any]:
    # Without an example, /docs fills in 1, which no plate reaches.
    return {"type": "number", "minimum": 0, "maximum": 1, "description": description, "example": ""}
