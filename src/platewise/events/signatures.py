"""Webhook signatures, as the Standard Webhooks specification defines them."""

import hmac
import logging
import os
import time
from base64 import b64decode, b64encode
from collections.abc import Mapping
from contextlib import suppress
from tempfile import NamedTemporaryFile

from platewise.errors import OptionError
from platewise.events.database import data_folder

logger = logging.getLogger(__name__)

_PREFIX = "whsec_"
_TOLERANCE_SECONDS = 300


def signing_key(secret: str) -> bytes:
    """The specification writes a key as `whsec_` and base64. Any other text is a key as it stands."""
    if not secret.startswith(_PREFIX):
        return os.fsencode(secret)
    encoded = secret.removeprefix(_PREFIX).rstrip("=")
    with suppress(ValueError):
        if key := b64decode(encoded + "=" * (-len(encoded) % 4), validate=True):
            return key
    raise OptionError(f"a webhook secret that starts with {_PREFIX} must go on in base64")


def own_secret() -> str:
    """This user's secret, made on first use, for when none is given."""
    path = data_folder() / "webhook-secret"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            print(_PREFIX + b64encode(os.urandom(32)).decode(), file=draft, flush=True)
            path.hardlink_to(draft.name)  # whole or not at all, and the first of two processes wins
            logger.warning("webhooks are signed with a new secret, kept in %s", path)
    return path.read_text().strip()


def signed_headers(key: bytes, message_id: str, body: bytes) -> dict[str, str]:
    timestamp = str(int(time.time()))
    return {
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": _signature(key, message_id, timestamp, body).decode(),
    }


def is_signed(key: bytes, headers: Mapping[str, str], body: bytes) -> bool:
    """Whether one of the request's signatures is right and recent."""
    timestamp = headers.get("webhook-timestamp", "")
    try:
        recent = abs(time.time() - int(timestamp)) <= _TOLERANCE_SECONDS
    except (ValueError, OverflowError):
        return False
    expected = _signature(key, headers.get("webhook-id", ""), timestamp, body)
    offered = headers.get("webhook-signature", "").encode().split()
    return recent and any(hmac.compare_digest(expected, signature) for signature in offered)


def _signature(key: bytes, message_id: str, timestamp: str, body: bytes) -> bytes:
    return b"v1," + b64encode(hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256"))
