"""The workers that read uploaded pictures: one for each core, behind a bounded queue."""

import asyncio
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import IO, Any

import numpy as np
from fastapi import HTTPException, Request

from platewise.errors import ImageError, OptionError
from platewise.reading.pipeline import Pipeline
from platewise.reading.workers import cores
from platewise.server.access import Access
from platewise.server.intake import Intake
from platewise.server.settings import ServerSettings
from platewise.server.uploads import Upload, parse_upload

LOWEST_THRESHOLD = 0.05  # below it, one picture could keep a worker busy with hundreds of false plates
_KEPT_VARIANTS = 32
_WARM_UP_SHAPE = (480, 640, 3)

Answer = Callable[["Readers", Upload], dict[str, Any]]
"""Reads an upload, on a worker, and gives the response in one client's format."""


class Readers:
    def __init__(self, settings: ServerSettings, access: Access) -> None:
        self.intake = Intake(settings.queue_size, round(settings.max_upload_mb * 1e6))
        self.calls = 0
        self._access = access
        self._options = dict(settings.reading)
        workers = self._options.pop("threads", cores())
        if workers < 1:
            raise OptionError(f"--threads must be 1 or more, not {workers}")
        self._default = Pipeline(**self._options, threads=1)
        self._options.pop("vehicles", None)  # the variants share its detector, which searches for them already
        self._default.read(np.zeros(_WARM_UP_SHAPE, np.uint8))
        self._variant = lru_cache(_KEPT_VARIANTS)(self._build_variant)
        self._workers = ThreadPoolExecutor(workers, "platewise-reader")

    async def answer(self, request: Request, answer: Answer) -> dict[str, Any]:
        """Admit a request, and have a worker parse and answer it. Every refusal is an HTTPException."""
        self._access.check_reading(request)
        async with self.intake.body_of(request) as body:
            self.calls += 1
            return await asyncio.get_running_loop().run_in_executor(self._workers, self._work, request, body, answer)

    def pipeline(self, regions: Iterable[str] = (), strict: bool = False, threshold: float | None = None) -> Pipeline:
        """The server's pipeline, or one with the same models and a caller's options."""
        changes = {
            "region": tuple(regions),
            "strict": strict,
            "threshold": None if threshold is None else max(threshold, LOWEST_THRESHOLD),
        }
        given = {name: value for name, value in changes.items() if value}
        return self._variant(**given) if given else self._default

    @property
    def has_region(self) -> bool:
        return bool(self._options.get("region"))

    def close(self) -> None:
        self._workers.shutdown(cancel_futures=True)

    def _work(self, request: Request, body: IO[bytes], answer: Answer) -> dict[str, Any]:
        content_type, query = request.headers.get("content-type", ""), request.query_params.multi_items()
        try:
            return answer(self, parse_upload(content_type, body.read(), query))
        except (ImageError, OptionError) as error:
            raise HTTPException(400, str(error)) from None

    def _build_variant(self, **changes: Any) -> Pipeline:
        models: dict[str, Any] = {"detector": self._default.detector, "reader": self._default.reader, "threads": 1}
        return Pipeline(**(self._options | models | changes))
