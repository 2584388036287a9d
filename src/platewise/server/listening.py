"""The socket, and uvicorn on it."""

import logging
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import uvicorn

from platewise.errors import DataError, OptionError, PlatewiseError
from platewise.server.access import is_loopback
from platewise.server.application import create_app
from platewise.server.metrics import Metrics
from platewise.server.services import Services, open_services
from platewise.server.settings import ServerSettings

_BACKLOG = 2048
_SHUTDOWN_SECONDS = 10


class Server(NamedTuple):
    """Callers can connect already; they are answered once `run` is called."""

    url: str
    services: Services
    metrics: Metrics
    listener: socket.socket
    uvicorn: uvicorn.Server

    def run(self) -> None:
        """Serve until `stop` or, in the main thread, a signal. Requests under way are answered first."""
        self.uvicorn.run([self.listener])

    def stop(self) -> None:
        self.uvicorn.should_exit = True


@contextmanager
def open_server(settings: ServerSettings) -> Iterator[Server]:
    _check_certificate(settings)
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # the caller is told of a malformed form
    with _listen(settings) as listener, open_services(settings) as services:
        app = create_app(services)
        config = uvicorn.Config(
            app,
            ssl_certfile=settings.certfile,
            ssl_keyfile=settings.keyfile,
            log_config=None,
            access_log=False,  # queries hold plates
            proxy_headers=False,
            server_header=False,
            ws="none",
            lifespan="off",
            backlog=_BACKLOG,
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )
        host, port = listener.getsockname()[:2]
        url = f"{'https' if settings.certfile else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"
        yield Server(url, services, app.state.metrics, listener, uvicorn.Server(config))


def _listen(settings: ServerSettings) -> socket.socket:
    try:
        found = socket.getaddrinfo(
            settings.host or None, settings.port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE
        )
        family, *_, address = min(found, key=lambda option: option[0] != socket.AF_INET)
        if not settings.token and not is_loopback(str(address[0])):
            raise OptionError(f"other machines can reach {address[0]}, so set a token: $PLATEWISE_TOKEN or --token")
        both_families = address[0] == "::" and socket.has_dualstack_ipv6()
        return socket.create_server(address, family=family, backlog=_BACKLOG, dualstack_ipv6=both_families)
    except (OSError, UnicodeError) as error:
        reason = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise PlatewiseError(f"cannot listen on {settings.host}, port {settings.port}: {reason}") from error


def _check_certificate(settings: ServerSettings) -> None:
    if not settings.certfile:
        return
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(settings.certfile, settings.keyfile, password="")
    except OSError as error:
        files = " and ".join(str(file) for file in (settings.certfile, settings.keyfile) if file)
        is_content = isinstance(error, ssl.SSLError)
        reason = "not a PEM certificate with its unencrypted private key" if is_content else error.strerror
        raise DataError(f"{files}: {reason}") from error
