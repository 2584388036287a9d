"""Who may read pictures, and who may see and write the log."""

import hmac
from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import HTTPException, Request

from platewise.errors import OptionError
from platewise.events.signatures import is_signed, signing_key
from platewise.server.settings import ServerSettings

_DEFAULT_PORTS = {"http": 80, "https": 443}
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


class Access:
    """Each check raises HTTPException, from the headers alone unless it takes a body."""

    def __init__(self, settings: ServerSettings) -> None:
        self.origins = [_canonical_origin(origin) for origin in settings.allow_origins]
        self._token = settings.token
        self._reading_is_open = settings.read_without_token or not settings.token
        self._keys = [signing_key(secret) for secret in (settings.token, settings.delivery.webhook_secret) if secret]

    def check_reading(self, request: Request) -> None:
        self._check_origin(request)
        if not self._reading_is_open:
            self._check_token(request)

    def check_log(self, request: Request) -> None:
        self._check_origin(request)
        if self._token:
            self._check_token(request)
        else:
            _check_local(request)

    def check_posting(self, request: Request) -> None:
        """Like `check_log`, but lets a signed webhook through to `check_signature`."""
        if self._relies_on_signature(request):
            self._check_origin(request)
        else:
            self.check_log(request)

    def check_signature(self, request: Request, body: bytes) -> None:
        if self._relies_on_signature(request) and not any(is_signed(key, request.headers, body) for key in self._keys):
            raise _unauthorised("the webhook's signature is wrong, or its timestamp is over five minutes off")

    def _relies_on_signature(self, request: Request) -> bool:
        return bool(self._keys) and "webhook-signature" in request.headers and not self._has_token(request)

    def _has_token(self, request: Request) -> bool:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if not self._token or scheme.lower() not in ("bearer", "token"):
            return False
        return hmac.compare_digest(given.strip().encode(), self._token.encode())

    def _check_token(self, request: Request) -> None:
        if not self._has_token(request):
            raise _unauthorised("the token is missing or wrong: send the header 'Authorization: Bearer TOKEN'")

    def _check_origin(self, request: Request) -> None:
        """CORS alone would only hide the answer: a page's form or image would still reach the route."""
        origin, site = request.headers.get("origin"), request.headers.get("sec-fetch-site")
        if origin in self.origins:
            return
        if site is not None:
            is_ours = site in ("same-origin", "none")  # "none" is the address bar
        else:  # browsers leave Sec-Fetch-Site out on plain HTTP, except to localhost
            is_ours = origin is None or origin.partition("://")[2] == request.headers.get("host")
        if not is_ours:
            raise HTTPException(403, "a page of another website sent this; name its origin with --allow-origin")


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def _check_local(request: Request) -> None:
    """Without a token, refuse what a proxy passes on, and a page whose own name was made to point at 127.0.0.1."""
    try:
        host = urlsplit(f"//{request.headers.get('host', '')}").hostname
    except ValueError:
        host = None
    if not is_loopback(host) or any(header in request.headers for header in _PROXY_HEADERS):
        raise HTTPException(403, "without a token the log answers only as localhost; start the server with one")


def _unauthorised(reason: str) -> HTTPException:
    return HTTPException(401, reason, {"WWW-Authenticate": "Bearer"})


def _canonical_origin(typed: str) -> str:
    """As a browser spells it: in lower case, without a path or a default port."""
    problem = OptionError(f"--allow-origin takes one website's address, such as https://example.org, not {typed!r}")
    try:
        url = urlsplit(typed.strip().lower())
        if url.scheme not in _DEFAULT_PORTS or not url.hostname or "*" in url.hostname:
            raise problem
        host = f"[{url.hostname}]" if ":" in url.hostname else url.hostname.encode("idna").decode()
        port = "" if url.port in (None, _DEFAULT_PORTS[url.scheme]) else f":{url.port}"
    except ValueError:
        raise problem from None
    return f"{url.scheme}://{host}{port}"
