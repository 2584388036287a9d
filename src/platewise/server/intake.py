"""Taking in request bodies, with bounds on their number, size and pace."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from tempfile import SpooledTemporaryFile
from typing import IO

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

BODY_SECONDS = 60
_IN_MEMORY_BYTES = 1_000_000  # the rest of a body waits in a nameless temporary file


class Intake:
    """A queue with a fixed number of places. Used from the event loop alone, so it needs no lock."""

    def __init__(self, places: int, max_bytes: int) -> None:
        self.places, self.max_bytes = places, max_bytes
        self.taken = 0

    @asynccontextmanager
    async def body_of(self, request: Request) -> AsyncIterator[IO[bytes]]:
        """Hold a place for as long as the block runs. A request that is refused is refused before its body is read."""
        self._check_size(int(request.headers.get("content-length", 0)))
        if self.taken >= self.places:
            raise HTTPException(503, f"the queue of {self.places} requests is full; try again", {"Retry-After": "1"})
        self.taken += 1
        try:
            with SpooledTemporaryFile(_IN_MEMORY_BYTES) as body:
                await self._receive(request, body)
                yield body
        finally:
            self.taken -= 1

    async def _receive(self, request: Request, body: IO[bytes]) -> None:
        try:
            async with asyncio.timeout(BODY_SECONDS):
                async for chunk in request.stream():
                    self._check_size(body.tell() + len(chunk))  # a chunked body declares no length
                    body.write(chunk)
        except TimeoutError:
            raise HTTPException(408, f"the body took over {BODY_SECONDS} seconds to arrive") from None
        except ClientDisconnect:
            raise HTTPException(400, "the connection closed before the body was complete") from None
        except OSError as error:
            raise HTTPException(503, f"the body cannot be stored: {error.strerror}") from None
        body.seek(0)

    def _check_size(self, size: int) -> None:
        if size > self.max_bytes:
            raise HTTPException(413, f"the body is larger than the limit of {self.max_bytes / 1e6:g} MB")
