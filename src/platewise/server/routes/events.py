"""Posting to the event log, searching it, and correcting it."""

from codecs import BOM_UTF8
from collections.abc import Callable
from dataclasses import replace
from sqlite3 import Connection
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from platewise.events import log, search
from platewise.results import Event, message_from_dict
from platewise.server.corrections import typed_rows
from platewise.server.routes import schemas
from platewise.server.routes.describing import json_body, refusals
from platewise.server.services import AllServices, LogServices, Services

router = APIRouter(prefix="/v1", tags=["Events"], responses=refusals(401, 403, 503))
Result = TypeVar("Result")

_MESSAGE = {"oneOf": [{"$ref": f"#/components/schemas/{name}"} for name in ("PostedEvent", "PostedStatus")]}


@router.post(
    "/events",
    responses=refusals(400, 408, 413, 415, 422),
    openapi_extra=json_body({"oneOf": [_MESSAGE, {"type": "array", "items": _MESSAGE, "maxItems": schemas.MAX_BATCH}]}),
)
async def post_events(request: Request, services: AllServices) -> schemas.Receipt:
    """Takes each id and type once, so sending again is harmless. A Standard Webhooks signature counts as the token."""
    services.access.check_posting(request)

    def accept(body: bytes) -> schemas.Receipt:
        services.access.check_signature(request, body)
        is_list = body.lstrip().startswith(b"[")
        posted = schemas.MANY_POSTED.validate_json(body) if is_list else [schemas.ONE_POSTED.validate_json(body)]
        accepted = services.dispatcher.accept([message_from_dict(one.model_dump(mode="json")) for one in posted])
        return schemas.Receipt(accepted=accepted, duplicates=len(posted) - accepted)

    return await with_json_body(request, services, accept)


@router.get("/events", response_model=schemas.Page, responses=refusals(400, 422))
def search_events(asked: Annotated[schemas.Search, Query()], services: LogServices) -> JSONResponse:
    """Newest first. To follow the log live, ask again and again with `after` set to the last `revision`."""
    sources = tuple(filter(None, asked.source))
    query = search.Query(asked.plate, asked.near, sources, asked.since, asked.until, asked.listed)
    with services.log.reading() as sql:
        revision, cursor = search.current_revision(sql), None
        if asked.after is not None:
            entries = search.changes(sql, query, asked.limit, asked.after)
            revision = entries[-1].revision if len(entries) == asked.limit else revision
        else:
            entries = search.search(sql, query, asked.limit, _position(asked.cursor) if asked.cursor else None)
            cursor = "_".join(map(str, entries[-1].position)) if len(entries) == asked.limit else None
    return JSONResponse({"events": [_shown(entry) for entry in entries], "next": cursor, "revision": revision})


@router.get("/events/{id}", response_model=schemas.LoggedEvent, responses=refusals(404, 422))
def get_an_event(id: schemas.Id, services: LogServices) -> JSONResponse:
    with services.log.reading() as sql:
        return JSONResponse(_shown(_entry(sql, id)))


@router.get(
    "/events/{id}/crop", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}, **refusals(404, 422)}
)
def get_a_crop(id: schemas.Id, services: LogServices) -> Response:
    with services.log.reading() as sql:
        jpeg = log.crop_of(sql, id)
    if jpeg is None:
        raise HTTPException(404, f"the log has no crop of event {id}")
    return Response(jpeg, media_type="image/jpeg")


@router.get("/sources")
def list_sources(services: LogServices) -> schemas.Sources:
    with services.log.reading() as sql:
        return schemas.Sources(sources=search.source_names(sql))


@router.put(
    "/events/{id}/correction",
    response_model=schemas.LoggedEvent,
    responses=refusals(400, 404, 408, 409, 413, 415, 422),
    openapi_extra=json_body(schemas.Correction.model_json_schema()),
)
async def correct_an_event(id: schemas.Id, request: Request, services: LogServices) -> JSONResponse:
    """Changes the text in the log, and saves it with the crop as training data. Receivers are not told."""

    def correct(body: bytes) -> JSONResponse:
        rows = rows_of(schemas.Correction.model_validate_json(body).text)
        # One transaction, so that an erasure comes wholly before or after.
        with services.log.writing() as sql:
            event = Event.from_dict(_entry(sql, id).fields)
            if (jpeg := log.crop_of(sql, id)) is None:
                raise HTTPException(409, f"event {id} has no crop to learn from")
            services.corrections.save(id, jpeg, rows)
            log.correct(sql, services.dispatcher.mark(replace(event, text="".join(rows))))
            return JSONResponse(_shown(_entry(sql, id)))

    return await with_json_body(request, services, correct)


@router.get("/corrections")
def count_corrections(services: LogServices) -> schemas.SavedCorrections:
    return schemas.SavedCorrections(count=services.corrections.count(), folder=str(services.corrections.folder))


def rows_of(typed: str) -> tuple[str, ...]:
    if rows := typed_rows(typed):
        return rows
    raise HTTPException(422, "text: give the plate's letters and digits")


async def with_json_body(request: Request, services: Services, work: Callable[[bytes], Result]) -> Result:
    # No website can send this type without asking first, which makes it a second fence behind the origin check.
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, "send JSON, with the header 'Content-Type: application/json'")
    async with services.posts.body_of(request) as body:
        return await run_in_threadpool(lambda: work(body.read().removeprefix(BOM_UTF8)))


def _entry(sql: Connection, event_id: str) -> search.Entry:
    if entry := search.find(sql, event_id):
        return entry
    raise HTTPException(404, f"the log has no event {event_id}")


def _shown(entry: search.Entry) -> dict[str, Any]:
    return entry.fields | {"crop_url": f"/v1/events/{entry.fields['id']}/crop" if entry.has_crop else None}


def _position(cursor: str) -> search.Position:
    first_ms, number = cursor.split("_")
    return int(first_ms), int(number)
