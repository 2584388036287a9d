import ssl
import threading
from base64 import b64decode, b64encode
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from standardwebhooks import Webhook

from platewise.errors import OptionError
from platewise.events import courier
from platewise.events.database import data_folder, default_database
from platewise.events.dispatcher import Dispatcher
from platewise.events.settings import DeliverySettings
from platewise.events.signatures import is_signed, signing_key
from platewise.results import SourceStatus
from tests.events.doomed import TEXTS, killed_afterwards
from tests.events.receivers import HttpReceiver, certificate
from tests.events.samples import JPEG, event, eventually, texts

SECRET = "whsec_" + b64encode(bytes(range(32))).decode()


def to(*urls, **settings):
    return Dispatcher(DeliverySettings(webhook=urls, **settings))


@pytest.mark.parametrize(("ours", "theirs"), [(SECRET, SECRET), (SECRET.rstrip("="), SECRET), ("plain", b"plain")])
def test_the_reference_library_verifies_every_kind_of_message(receiver, ours, theirs):
    receiver.start()
    seen = event("京A12345", crop_jpeg=JPEG)
    messages = [seen, replace(seen, type="ended"), SourceStatus("source_down", "gate")]
    with to(receiver.url, webhook_secret=ours) as dispatcher:
        for message in messages:
            dispatcher.send(message)
    bodies = [Webhook(theirs).verify(request.body, request.headers) for request in receiver.taken]
    assert bodies == [message.to_dict(crop=True) for message in messages]
    assert b64decode(bodies[0]["crop_jpeg"]) == JPEG
    assert len({request.headers["webhook-id"] for request in receiver.taken}) == 3


@pytest.mark.parametrize(("age", "body", "valid"), [(0, b"{}", True), (0, b"{ }", False), (6, b"{}", False)])
def test_we_verify_what_the_reference_library_signs(age, body, valid):
    then = datetime.now(UTC) - timedelta(minutes=age)
    signatures = f"v1,b2xk {Webhook(SECRET).sign('m', then, '{}')}"
    headers = {"webhook-id": "m", "webhook-timestamp": str(int(then.timestamp())), "webhook-signature": signatures}
    assert is_signed(signing_key(SECRET), headers, body) == valid


def test_one_url_needs_no_tuple(receiver):
    receiver.start()
    with Dispatcher(DeliverySettings(webhook=receiver.url, webhook_secret=SECRET)) as dispatcher:
        dispatcher.send(event("AB123CD"))
    assert receiver.texts == ["AB123CD"]


def test_without_a_secret_one_is_made_and_kept(receiver):
    receiver.start()
    for _ in range(2):
        with to(receiver.url) as dispatcher:
            dispatcher.send(event())
    kept = data_folder() / "webhook-secret"
    assert len([Webhook(kept.read_text().strip()).verify(r.body, r.headers) for r in receiver.taken]) == 2
    assert kept.stat().st_mode & 0o777 == 0o600


def test_an_outage_loses_nothing_and_keeps_the_order(receiver, caplog):
    with to(receiver.url) as dispatcher:
        for text in TEXTS:
            dispatcher.send(event(text))
        eventually(lambda: "refused" in caplog.text)
        troubles = iter([503, 500, 500, 429, 404, 401, 302])
        receiver.answer = lambda request: next(troubles, 200)
        receiver.start()
        eventually(lambda: receiver.texts == TEXTS)
    assert {request.path for request in receiver.requests} == {"/hook"}
    assert len({request.headers["webhook-id"] for request in receiver.requests[:8]}) == 1
    assert "takes messages again" in caplog.text


@pytest.mark.parametrize("with_log", [True, False])
def test_kill_9_in_the_middle_of_a_delivery_loses_nothing(receiver, log, with_log):
    killed = threading.Event()
    receiver.answer = lambda request: 200 if len(receiver.taken) < 5 else killed.wait(20) and 503
    receiver.start()
    with killed_afterwards("--webhook", receiver.url, *["--log", log] * with_log):
        eventually(lambda: len(receiver.requests) == 6)
    killed.set()
    receiver.answer = lambda request: 200
    with to(receiver.url, log=log if with_log else None):
        pass
    assert receiver.texts == TEXTS
    assert len(texts(log if with_log else default_database())) == 20 * with_log


def test_a_stuck_receiver_holds_up_neither_the_sender_nor_another_receiver(receiver):
    release, other = threading.Event(), HttpReceiver()
    receiver.answer = lambda request: release.wait(20) and 200
    receiver.start()
    other.start()
    with to(receiver.url, other.url) as dispatcher:
        for text in TEXTS:
            dispatcher.send(event(text))
        eventually(lambda: other.texts == TEXTS)
        assert receiver.texts == []
        release.set()
    other.stop()
    assert receiver.texts == TEXTS


@pytest.mark.parametrize("status", [422, 500])
def test_one_refused_message_blocks_no_other_and_is_not_dropped(receiver, status):
    receiver.answer = lambda request: status if request.json["text"] == "" else 200
    receiver.start()
    with to(receiver.url) as dispatcher:
        dispatcher.send(event(""))
        dispatcher.send(event("A1"))
        eventually(lambda: receiver.texts == ["A1"])
    receiver.answer = lambda request: 200
    with to(receiver.url):
        pass
    assert receiver.texts == ["A1", ""]


def test_runs_that_share_an_outbox_do_not_repeat_each_other(receiver, monkeypatch):
    monkeypatch.setattr(courier, "GRACE_SECONDS", 10)
    receiver.start()
    with to(receiver.url) as one, to(receiver.url) as two:
        for number, text in enumerate(TEXTS):
            (one, two)[number % 2].send(event(text))
    assert receiver.texts == TEXTS


def test_waiting_messages_go_to_no_other_url(receiver, caplog):
    with to(receiver.url) as dispatcher:
        dispatcher.send(event())
    assert "1 messages wait in" in caplog.text
    receiver.start()
    with to(f"{receiver.url}/other"):
        pass
    assert receiver.requests == []


def test_keep_days_limits_the_outbox_too(receiver, caplog):
    with to(receiver.url) as dispatcher:
        dispatcher.send(event())
    with to(receiver.url, keep_days=1e-9) as dispatcher:
        assert list(dispatcher.undelivered().values()) == [0]
    assert "gave up on 1 messages" in caplog.text


def test_secrets_in_the_url_are_used_but_never_shown_or_stored(receiver, caplog):
    url = f"http://gate:p%40ss@127.0.0.1:{receiver.port}/hidden päth?key=hidden"
    with to(url) as dispatcher:
        dispatcher.send(event())
        eventually(lambda: "refused" in caplog.text)
        receiver.start()
        [request] = eventually(lambda: receiver.taken)
    assert request.path == "/hidden%20p%C3%A4th?key=hidden"
    assert b64decode(request.headers["Authorization"].removeprefix("Basic ")) == b"gate:p@ss"
    shown = caplog.text + repr(dispatcher.settings) + default_database().read_text("latin-1")
    assert not any(secret in shown for secret in ("hidden", "p%40ss", "p@ss"))


def test_https_needs_a_trusted_certificate(tmp_path, monkeypatch, caplog):
    files, tls = certificate(tmp_path), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*files)
    receiver = HttpReceiver(tls)
    receiver.start()
    with to(receiver.url) as dispatcher:
        dispatcher.send(event())
    assert "CERTIFICATE_VERIFY_FAILED" in caplog.text and not receiver.requests
    monkeypatch.setenv("SSL_CERT_FILE", str(files[0]))
    with to(receiver.url):
        pass
    receiver.stop()
    assert receiver.texts == ["AB123CD"]


@pytest.mark.parametrize(
    "url", ["localhost:1/x", "ftp://localhost", "http://", "http://a:hid/den@localhost", "http://["]
)
def test_a_malformed_url_is_refused_without_being_repeated(url):
    with pytest.raises(OptionError, match="--webhook takes a URL") as refusal:
        to(url)
    assert "hid" not in str(refusal.value)


@pytest.mark.parametrize("secret", ["whsec_", "whsec_not base64!"])
def test_a_malformed_secret_is_refused(secret):
    with pytest.raises(OptionError, match="base64"):
        signing_key(secret)
