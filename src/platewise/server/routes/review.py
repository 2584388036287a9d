"""Checking the labels of the data set that `--review` names."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response
from pydantic import BaseModel, Field

from platewise.events.search import MAX_PATTERN_LENGTH
from platewise.labelling.review import Doubt, Review, Verdict
from platewise.server.routes import schemas
from platewise.server.routes.describing import json_body, refusals
from platewise.server.routes.events import rows_of, with_json_body
from platewise.server.services import LogServices, Services

router = APIRouter(prefix="/v1/review", tags=["Review"], responses=refusals(401, 403, 404, 422, 503))


class UncheckedPlate(BaseModel):
    id: schemas.Id
    image: str
    text: str
    rows: list[str]
    confidence: float


class UncheckedPage(BaseModel):
    plates: list[UncheckedPlate]
    next: str | None
    unchecked: int = Field(description="In the whole data set")


class Decision(BaseModel):
    text: str = Field("", max_length=MAX_PATTERN_LENGTH, description="For the verdict `plate`, as typed")
    verdict: Verdict = "plate"


class Decided(BaseModel):
    text: str
    unchecked: int


@router.get("")
def list_unchecked_plates(
    services: LogServices,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    cursor: Annotated[str, Query(pattern=r"^([01]\.[0-9]{1,30}_[0-9a-f]{32})?$", description="The last `next`")] = "",
) -> UncheckedPage:
    """The most doubtful first."""
    confidence, _, id = cursor.partition("_")
    doubts, unchecked = _review(services).unchecked((float(confidence or -1), id), limit)
    following = "{:.25f}_{}".format(*doubts[-1].place) if len(doubts) == limit else None
    return UncheckedPage(plates=list(map(_shown, doubts)), next=following, unchecked=unchecked)


@router.get("/{id}/crop", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}, **refusals(400)})
def get_an_outlined_plate(id: schemas.Id, services: LogServices) -> Response:
    return Response(_doubt(services, id).jpeg(), media_type="image/jpeg")


@router.put("/{id}", responses=refusals(400, 408, 413, 415), openapi_extra=json_body(Decision.model_json_schema()))
async def check_a_plate(id: schemas.Id, request: Request, services: LogServices) -> Decided:
    """Changes the plate's label in the data set, and marks it as a person's."""

    def decide(body: bytes) -> Decided:
        review, doubt, decision = _review(services), _doubt(services, id), Decision.model_validate_json(body)
        rows = rows_of(decision.text) if decision.verdict == "plate" else ()
        review.decide(doubt, decision.verdict, rows)
        return Decided(text="".join(rows), unchecked=review.unchecked(limit=0)[1])

    return await with_json_body(request, services, decide)


def _review(services: Services) -> Review:
    if services.review is None:
        raise HTTPException(404, "no data set is under review: start the server with --review")
    return services.review


def _doubt(services: Services, id: str) -> Doubt:
    if doubt := _review(services).find(id):
        return doubt
    raise HTTPException(404, f"the data set has no unchecked plate {id}")


def _shown(doubt: Doubt) -> UncheckedPlate:
    plate, image = doubt.plate, doubt.sample.image.encode(errors="backslashreplace").decode()
    return UncheckedPlate(id=doubt.id, image=image, text=plate.text, rows=list(plate.rows), confidence=doubt.place[0])
