"""The same workers, as the actors of a Ray Data job. Ray repeats a lost share, and hands each result over once."""

import logging
import math
import os
import pickle
import socket
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any
from urllib.parse import urlsplit

from platewise.archive.isolation import IsolatedWorker, started_worker
from platewise.archive.rows import Row
from platewise.archive.sources import is_video
from platewise.archive.storage import S3_SETTINGS, StorageError, is_file
from platewise.archive.worker import Settings, Worker
from platewise.errors import OptionError, PlatewiseError
from platewise.reading.workers import in_batches

_MOST_PHOTOS_PER_SHARE = 256
_SHARES_PER_WORKER = 8  # at least, so that all finish at about the same time
_GPU_DEVICES = ("cuda", "tensorrt")
_CONNECT_SECONDS = 10
_WITNESSES_TO_TRY = 20


@contextmanager
def connected(address: str, settings: Settings) -> Iterator["Cluster"]:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    # Despite its name, this only keeps the driver from looking up its own address by way of a public DNS server.
    os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    import ray

    if ray.is_initialized():  # the calling program's own connection
        yield Cluster(settings)
        return
    _check_address(address)
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, RuntimeError) as error:
        raise PlatewiseError(f"{address}: cannot join this Ray cluster ({error.__cause__ or error})") from None
    try:
        yield Cluster(settings)
    finally:
        ray.shutdown()


class Cluster:
    def __init__(self, settings: Settings) -> None:
        self._threads = settings.reading.get("threads", 1)
        if self._threads < 1:
            raise OptionError(f"threads must be 1 or more, not {self._threads}")
        self._gpus = int(settings.reading.get("device") in _GPU_DEVICES)
        self._settings = replace(settings, reading={**settings.reading, "threads": self._threads})

    def rows(self, places: Sequence[str]) -> Iterator[Row]:
        """As `Worker.rows`, in the order in which the shares are finished."""
        import ray

        if not places:
            return
        _configure_ray_data()
        workers = self._workers_that_fit(ray.cluster_resources())
        # Pickled, because names need not be UTF-8 and a result may be an error, and Ray's tables hold neither.
        shares = [{"places": pickle.dumps(share)} for share in _shares(places, workers)]
        witness = next(filter(is_file, islice(places, _WITNESSES_TO_TRY)), None)
        s3_settings = {name: os.environ[name] for name in S3_SETTINGS if name in os.environ}
        results = ray.data.from_items(shares, override_num_blocks=len(shares)).map(
            _Actor,
            fn_constructor_args=(self._settings, s3_settings, witness),
            compute=ray.data.ActorPoolStrategy(
                min_size=1, max_size=len(shares), initial_size=min(workers, len(shares))
            ),
            num_cpus=self._threads,
            num_gpus=self._gpus,
        )
        try:
            for result in results.iter_rows():
                outcome = pickle.loads(result["outcome"])
                if isinstance(outcome, PlatewiseError):
                    raise outcome
                yield from outcome
        except ray.exceptions.RayError as error:
            last_line = str(error).strip().rpartition("\n")[2]
            raise PlatewiseError(f"the Ray cluster has failed: {last_line}") from error

    def _workers_that_fit(self, resources: Mapping[str, float]) -> int:
        """At least one, since a cluster may grow on demand."""
        by_cores = int(resources.get("CPU", 0)) // self._threads
        return max(1, min(by_cores, int(resources.get("GPU", 0))) if self._gpus else by_cores)


class _Actor:
    def __init__(self, settings: Settings, s3_settings: Mapping[str, str], witness: str | None) -> None:
        """`witness` is a source that the driver can see."""
        os.environ.update(s3_settings)  # else a node would ask Amazon for the objects of a private server
        self._settings, self._witness = settings, witness
        self._worker: Worker | IsolatedWorker | None = None
        self._lifetime = ExitStack()  # never closed: the worker's process ends with the actor's

    def __call__(self, share: dict[str, Any]) -> dict[str, Any]:
        outcome: list[Row] | PlatewiseError
        try:
            self._worker = self._worker or self._start()
            outcome = list(self._worker.rows(pickle.loads(share["places"])))
        except PlatewiseError as error:  # raised here, it would reach the user under pages of Ray's traceback
            outcome = error
        return {"outcome": pickle.dumps(outcome)}

    def _start(self) -> Worker | IsolatedWorker:
        if self._witness and not is_file(self._witness):
            raise StorageError(
                f"{self._witness}: the node {socket.gethostname()} cannot see it; "
                "each node needs the same folders, or its own keys to the bucket"
            )
        # Ray would hand a share that crashes its actor to one after another, without end.
        return self._lifetime.enter_context(started_worker(self._settings))


def _shares(places: Sequence[str], workers: int) -> list[list[str]]:
    """Each video is a share, and they go first, as they take longest."""
    photos = [place for place in places if not is_video(place)]
    size = min(math.ceil(len(photos) / workers / _SHARES_PER_WORKER) or 1, _MOST_PHOTOS_PER_SHARE)
    videos = [[place] for place in places if is_video(place)]
    return videos + list(in_batches(photos, size))


def _check_address(address: str) -> None:
    """Ray would try a dead address for many minutes, and take "local" as an order to start a cluster."""
    if address == "auto":
        return
    try:
        head = urlsplit(f"//{address}")
        host, port = head.hostname, head.port
    except ValueError:
        host = port = None
    if not host or not port:
        raise OptionError(f"{address}: a Ray cluster's address is its head's HOST:PORT, or auto")
    try:
        socket.create_connection((host, port), _CONNECT_SECONDS).close()
    except OSError as error:
        raise PlatewiseError(f"{address}: no Ray cluster answers there ({error.strerror or error})") from None


def _configure_ray_data() -> None:
    from ray.data import DataContext

    logging.getLogger("ray.data").setLevel(logging.ERROR)
    context = DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    context.execution_no_progress_timeout_s = -1  # one video may take hours
