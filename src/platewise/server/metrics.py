"""What Prometheus is told. No label holds a plate."""

import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from platewise.server.services import Services

if TYPE_CHECKING:
    from platewise.video.feeds import Feed


class Metrics:
    def __init__(self, services: Services) -> None:
        self._services = services
        self.feeds: Sequence[Feed] = ()
        self.registry = CollectorRegistry()
        self.requests = Counter("platewise_requests", "Requests answered", ["route", "status"], registry=self.registry)
        self.seconds = Histogram(
            "platewise_request_seconds", "Time to answer, with the wait in the queue", ["route"], registry=self.registry
        )
        ProcessCollector(registry=self.registry)
        self.registry.register(self)

    def collect(self) -> Iterator[Metric]:
        intake = self._services.readers.intake
        yield GaugeMetricFamily("platewise_queue_length", "Pictures arriving, waiting or being read", intake.taken)
        yield GaugeMetricFamily("platewise_queue_limit", "The length at which pictures are refused", intake.places)
        outbox = GaugeMetricFamily("platewise_outbox_messages", "Messages not yet delivered", labels=["receiver"])
        for receiver, count in self._services.dispatcher.undelivered().items():
            outbox.add_metric([receiver], count)
        up = GaugeMetricFamily("platewise_camera_up", "Whether a camera gives frames", labels=["source"])
        frames = CounterMetricFamily("platewise_frames", "Frames decoded", labels=["source"])
        dropped = CounterMetricFamily("platewise_dropped_frames", "Frames dropped for lack of time", labels=["source"])
        for feed in self.feeds:
            up.add_metric([feed.name], bool(feed.is_up))
            frames.add_metric([feed.name], feed.frames)
            dropped.add_metric([feed.name], feed.dropped)
        yield from (outbox, up, frames, dropped)


class CountingRequests:
    """ASGI middleware."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began, status = time.perf_counter(), 500

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            return await self._app(scope, receive, send_noting_status)
        finally:
            route = getattr(scope.get("route"), "path", None) or "other"  # a template, so labels stay few
            self._metrics.requests.labels(route, status).inc()
            self._metrics.seconds.labels(route).observe(time.perf_counter() - began)
