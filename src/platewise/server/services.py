"""The long-lived parts that routes share."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from typing import Annotated

from fastapi import Depends, Request

from platewise.events.database import Database, default_database
from platewise.events.dispatcher import Dispatcher
from platewise.labelling.review import Review
from platewise.server.access import Access
from platewise.server.corrections import Corrections
from platewise.server.intake import Intake
from platewise.server.readers import Readers
from platewise.server.settings import ServerSettings

_POSTS_AT_ONCE = 128
_MAX_POST_BYTES = 8_000_000


@dataclass(frozen=True, slots=True)
class Services:
    settings: ServerSettings
    access: Access
    readers: Readers
    dispatcher: Dispatcher
    posts: Intake
    log: Database
    """A connection apart from the dispatcher's, so that a search never holds up a write."""
    corrections: Corrections
    review: Review | None


@contextmanager
def open_services(settings: ServerSettings) -> Iterator[Services]:
    log = settings.delivery.log or default_database()
    settings = replace(settings, delivery=replace(settings.delivery, log=log))
    access = Access(settings)
    review = Review(settings.review) if settings.review else None
    with ExitStack() as parts:
        yield Services(
            settings,
            access,
            parts.enter_context(closing(Readers(settings, access))),
            parts.enter_context(Dispatcher(settings.delivery)),
            Intake(_POSTS_AT_ONCE, _MAX_POST_BYTES),
            parts.enter_context(Database(log)),
            Corrections(log),
            review,
        )


async def _services(request: Request) -> Services:
    return request.app.state.services


async def _with_log_access(request: Request) -> Services:
    services = await _services(request)
    services.access.check_log(request)
    return services


AllServices = Annotated[Services, Depends(_services)]
"""For routes that check access themselves."""
LogServices = Annotated[Services, Depends(_with_log_access)]
"""For callers who may see the log."""
