"""Delivery by HTTP POST."""

import json
import ssl
from base64 import b64encode
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPSConnection, responses
from urllib.parse import quote, unquote, urlunsplit

from platewise.events.receiver import Receiver, Refused, Unavailable
from platewise.events.signatures import signed_headers, signing_key
from platewise.results import Message

TIMEOUT_SECONDS = 15
_ABOUT_THE_MESSAGE = {400, 409, 413, 422}
_ATTEMPTS_AFTER_500 = 8
"""A 500 may mean an outage, through which order should hold, or a message that the receiver always trips over."""


class Webhook(Receiver):
    """Plates go to the named host alone: it follows no redirect and uses no proxy."""

    def __init__(self, url: str, secret: str) -> None:
        super().__init__("--webhook", url, ("http", "https"))
        self._key = signing_key(secret)
        self._tls = ssl.create_default_context() if self.url.scheme == "https" else None
        target = urlunsplit(("", "", self.url.path or "/", self.url.query, ""))
        self._target = quote(target, safe="%/?:@!$&'()*+,;=[]")
        self._headers = {"Content-Type": "application/json", "User-Agent": "platewise"}
        if self.url.username is not None:
            login = unquote(f"{self.url.username}:{self.url.password or ''}")
            self._headers["Authorization"] = f"Basic {b64encode(login.encode()).decode()}"

    def deliver(self, message: Message) -> None:
        body = json.dumps(message.to_dict(crop=True), ensure_ascii=False).encode()
        # Receivers drop repeats by this header, so `seen` and `ended` must differ in it.
        headers = self._headers | signed_headers(self._key, f"{message.id}_{message.type}", body)
        try:
            with closing(self._connect()) as connection:
                connection.request("POST", self._target, body, headers)
                status = connection.getresponse().status
        except (OSError, HTTPException) as error:
            raise Unavailable(str(error).strip() or type(error).__name__) from error
        if HTTPStatus.OK <= status < HTTPStatus.MULTIPLE_CHOICES:
            return
        answer = f"answers {status} {responses.get(status, '')}".strip()
        if status in _ABOUT_THE_MESSAGE:
            raise Refused(answer)
        if status == HTTPStatus.INTERNAL_SERVER_ERROR:
            raise Refused(answer, attempts=_ATTEMPTS_AFTER_500)
        raise Unavailable(answer)

    def _connect(self) -> HTTPConnection:
        host = str(self.url.hostname)
        if self._tls:
            return HTTPSConnection(host, self.url.port or 443, timeout=TIMEOUT_SECONDS, context=self._tls)
        return HTTPConnection(host, self.url.port or 80, timeout=TIMEOUT_SECONDS)
