"""Requests and replies over TLS. A site dials the server, so only the server needs an open port."""

import socket
import ssl
import struct
import threading
import time
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

from cryptography import x509
from flwr.app import Message

from platewise.federated.errors import FederationError
from platewise.federated.keys import SERVER, Keys
from platewise.federated.links import Hub, Link

Address = tuple[str, int]

LARGEST_MESSAGE = 2**30
HANDSHAKE_SECONDS, REDIAL_SECONDS, KEEP_ALIVE_SECONDS = 30, 1, 60
MOST_HANDSHAKES = 64
_LENGTH = struct.Struct("!Q")
_WELCOME, _REFUSED = b"welcome", b"refused"


class TlsLink(Link):
    def __init__(self, connection: ssl.SSLSocket, name: str, number: int, timeout: float) -> None:
        self._connection, self.name, self.number, self._timeout = connection, name, number, timeout
        self.is_open = True

    def call(self, request: bytes) -> bytes:
        deadline = time.monotonic() + self._timeout
        try:
            _send(self._connection, request, self._timeout)
            return _receive(self._connection, deadline)
        except OSError:
            self.close()  # or a late reply would be taken for the answer to the next request
            raise

    def close(self) -> None:
        self.is_open = False
        with suppress(OSError):
            socket.socket.shutdown(self._connection, socket.SHUT_RDWR)  # wakes a thread that is reading
        self._connection.close()


class TlsHub(Hub):
    """Listens for the sites on the server's roster. Each has `timeout` seconds for a reply."""

    def __init__(self, address: Address, keys: Keys, timeout: float, say: Callable[[str], None]) -> None:
        self._roster, self._tls, self._timeout, self.say = keys.roster, keys.tls(), timeout, say
        self.expected = len(keys.roster)
        self._links: dict[int, TlsLink] = {}
        self._changed, self._handshakes = threading.Condition(), threading.Semaphore(MOST_HANDSHAKES)
        try:
            self._listener = socket.create_server(
                address, family=socket.AF_INET6 if ":" in address[0] else socket.AF_INET
            )
        except OSError as error:
            raise FederationError(f"cannot listen on {address[0]}, port {address[1]}: {error.strerror}") from error
        self.port: int = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def links(self) -> list[Link]:
        with self._changed:
            return [link for _, link in sorted(self._links.items()) if link.is_open]

    def wait_for(self, count: int, *, patiently: bool) -> None:
        with self._changed:
            if len(self.links()) < count:
                absent = sorted(set(self._roster.values()) - {link.name for link in self.links()})
                self.say(f"waiting on port {self.port} for {count - len(self.links())} more of: {', '.join(absent)}")
            self._changed.wait_for(lambda: len(self.links()) >= count, None if patiently else self._timeout)

    def close(self) -> None:
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        for link in self.links():
            link.close()

    def _map(self, call: Callable[[Link], Message | None], links: list[Link]) -> list[Message | None]:
        pool = ThreadPoolExecutor(len(links) or 1)
        try:
            return list(pool.map(call, links))
        finally:
            pool.shutdown(wait=False)  # Ctrl-C must not wait for the sites

    def _accept(self) -> None:
        while self._listener.fileno() >= 0:
            with suppress(OSError):
                connection, (host, *_) = self._listener.accept()
                self._handshakes.acquire()
                threading.Thread(target=self._admit, args=(connection, host), daemon=True).start()

    def _admit(self, plain: socket.socket, host: str) -> None:
        try:
            _tune(plain)
            connection = self._tls.wrap_socket(plain, server_side=True)
            number = x509.load_der_x509_certificate(connection.getpeercert(binary_form=True) or b"").serial_number
            if number not in self._roster:
                with connection:
                    _send(connection, _REFUSED, HANDSHAKE_SECONDS)
                raise PermissionError("it is not on the roster")
            _send(connection, _WELCOME, HANDSHAKE_SECONDS)
        except OSError as error:
            plain.close()
            self.say(f"refused a connection from {host}: {getattr(error, 'reason', None) or error}")
            return
        finally:
            self._handshakes.release()
        with self._changed:
            if number in self._links:
                self._links[number].close()
            self._links[number] = TlsLink(connection, self._roster[number], number, self._timeout)
            self.say(f"{self._roster[number]} joined from {host}")
            self._changed.notify_all()


def answer_server(
    address: Address, keys: Keys, answer: Callable[[bytes], bytes], patience: float, say: Callable[[str], None]
) -> Generator[None, None, None]:
    """Yield after each reply. When the server is away, dial again for up to `patience` seconds."""
    while True:
        with closing(_dial(address, keys, patience, say)) as connection:
            while True:
                try:
                    request = _receive(connection, None)
                except OSError:
                    break
                reply = answer(request)
                with suppress(OSError):  # the next read notices
                    _send(connection, reply, None)
                yield
        say("lost the server")
        time.sleep(REDIAL_SECONDS)


def _dial(address: Address, keys: Keys, patience: float, say: Callable[[str], None]) -> ssl.SSLSocket:
    place, tls, deadline, told = f"{address[0]}, port {address[1]}", keys.tls(), time.monotonic() + patience, False
    while True:
        try:
            with socket.create_connection(address, HANDSHAKE_SECONDS) as plain:
                _tune(plain)
                connection = tls.wrap_socket(plain, server_hostname=SERVER)
            if _receive(connection, time.monotonic() + HANDSHAKE_SECONDS) != _WELCOME:
                connection.close()
                raise FederationError(f"the server at {place} refused {keys.name}, which is not on its roster")
        except ssl.SSLCertVerificationError as error:
            cause = error.verify_message
            raise FederationError(
                f"the server at {place} does not match the keys in {keys.folder} ({cause})"
            ) from error
        except OSError as error:
            if time.monotonic() > deadline:
                raise FederationError(f"no server answers at {place} ({error})") from error
            if not told:
                say(f"waiting for the server at {place} ({error})")
                told = True
            time.sleep(REDIAL_SECONDS)
        else:
            say(f"joined the server at {place} as {keys.name}")
            return connection


def _tune(connection: socket.socket) -> None:
    """Send small replies at once, and notice a peer that vanishes without a word."""
    connection.settimeout(HANDSHAKE_SECONDS)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    if hasattr(socket, "TCP_KEEPIDLE"):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, KEEP_ALIVE_SECONDS)


def _send(connection: ssl.SSLSocket, content: bytes, timeout: float | None) -> None:
    connection.settimeout(timeout)
    connection.sendall(_LENGTH.pack(len(content)) + content)


def _receive(connection: ssl.SSLSocket, deadline: float | None) -> bytes:
    (length,) = _LENGTH.unpack(_read(connection, _LENGTH.size, deadline))
    if length > LARGEST_MESSAGE:
        raise ConnectionError(f"a message of {length:,} bytes is over the limit of {LARGEST_MESSAGE:,}")
    return _read(connection, length, deadline)


def _read(connection: ssl.SSLSocket, length: int, deadline: float | None) -> bytes:
    content = bytearray()
    while len(content) < length:
        left = None if deadline is None else deadline - time.monotonic()
        if left is not None and left <= 0:
            raise TimeoutError
        connection.settimeout(left)
        if not (part := connection.recv(min(length - len(content), 2**16))):
            raise ConnectionError("the connection was closed")
        content += part
    return bytes(content)
