import json
import re
import subprocess

import pytest
from jinja2 import Template

from platewise.errors import OptionError
from platewise.events import courier
from platewise.events.dispatcher import Dispatcher
from platewise.events.home_assistant import topic_word
from platewise.events.settings import DeliverySettings
from platewise.results import SourceStatus
from tests.events.doomed import TEXTS, killed_afterwards
from tests.events.receivers import certificate
from tests.events.samples import JPEG, event, eventually


def to(url, sources=("gate",)):
    return Dispatcher(DeliverySettings(mqtt=url), sources)


def test_events_and_crops_are_published_but_not_retained(broker):
    broker.start()
    seen = event(crop_jpeg=JPEG)
    with broker.subscriber() as messages:
        with to(f"{broker.url}/site/cars") as dispatcher:
            dispatcher.send(seen)
        [payload] = eventually(lambda: messages.on("site/cars/gate/event"))
    assert json.loads(payload) == seen.to_dict()
    assert messages.on("site/cars/gate/crop") == [JPEG]
    with broker.subscriber() as retained:
        eventually(lambda: len(retained) == 5)
    assert retained.on("site/cars/") == [b"offline", b"offline"]


def test_home_assistant_can_follow_the_discovery_messages(broker):
    broker.start()
    with broker.subscriber() as messages, to(broker.url, sources=()) as dispatcher:
        dispatcher.send(event(source="Tor Süd/1 #2", crop_jpeg=JPEG))
        eventually(lambda: any(message.topic.endswith("/event") for message in messages))
        configs = {}
        for message in messages:
            if found := re.fullmatch(r"homeassistant/(\w+)/[a-zA-Z0-9_-]+/[a-zA-Z0-9_-]+/config", message.topic):
                configs[found[1]] = json.loads(message.payload)
        assert [messages.on(part["topic"])[-1] for part in configs["event"]["availability"]] == [b"online"] * 2

    def state(config):
        return Template(config["value_template"]).render(value_json=json.loads(messages.on(config["state_topic"])[0]))

    assert state(configs["sensor"]) == "AB123CD"
    assert json.loads(state(configs["event"]))["event_type"] in configs["event"]["event_types"]
    assert messages.on(configs["image"]["image_topic"]) == [JPEG]
    assert {config["device"]["name"] for config in configs.values()} == {"Tor Süd/1 #2"}
    assert len({config["unique_id"] for config in configs.values()}) == 3


def test_availability_follows_the_camera(broker):
    broker.start()
    with broker.subscriber() as messages, to(broker.url) as dispatcher:
        eventually(lambda: messages.on("platewise/gate/availability"))
        dispatcher.send(SourceStatus("source_up", "gate"))
        dispatcher.send(SourceStatus("source_down", "gate", "timed out"))
        dispatcher.send(event(type="ended"))
        eventually(messages.texts)
        assert messages.on("platewise/gate/availability") == [b"offline", b"online", b"offline"]
    assert [json.loads(status)["reason"] for status in messages.on("platewise/gate/status")] == ["", "timed out"]


def test_a_broker_outage_loses_nothing(broker, caplog):
    broker.start()
    with to(broker.url) as dispatcher:
        with broker.subscriber("house") as before:
            dispatcher.send(event("FIRST"))
            eventually(before.texts)
        broker.stop()
        for text in TEXTS:
            dispatcher.send(event(text))
        eventually(lambda: "wait in the outbox" in caplog.text)
        broker.start()
        with broker.subscriber("house") as after:
            eventually(lambda: TEXTS[-1] in after.texts())
    assert list(dict.fromkeys(before.texts() + after.texts())) == ["FIRST", *TEXTS]


def test_kill_9_during_an_outage_loses_nothing(broker):
    with killed_afterwards("--mqtt", broker.url):
        pass
    broker.start()
    with broker.subscriber() as messages, to(broker.url):
        eventually(lambda: messages.texts() == TEXTS)


def test_the_broker_tells_of_a_killed_process(broker):
    broker.start()
    with broker.subscriber() as messages:
        with killed_afterwards("--mqtt", broker.url):
            eventually(lambda: messages.on("platewise/process/"))
        eventually(lambda: messages.on("platewise/process/") == [b"online", b"offline"])


def test_a_wrong_password_or_access_list_keeps_messages_waiting(broker, tmp_path, monkeypatch, caplog):
    subprocess.run(["mosquitto_passwd", "-b", "-c", tmp_path / "users", "gate", "right"], check=True)
    (tmp_path / "rules").write_text("user gate\ntopic read #\n")
    login = f"password_file {tmp_path / 'users'}"
    broker.start(login, f"acl_file {tmp_path / 'rules'}")
    with to(broker.url.replace("//", "//gate:hunter2@")) as dispatcher:
        dispatcher.send(event())
    assert "refuses the connection: Not authorized" in caplog.text and "hunter2" not in caplog.text

    monkeypatch.setenv("PLATEWISE_MQTT_PASSWORD", "right")
    url = broker.url.replace("//", "//gate@")
    with to(url):
        eventually(lambda: "refuses platewise/gate/event: Not authorized" in caplog.text)
    broker.stop()
    broker.start(login)
    with broker.subscriber(login=("gate", "right")) as messages, to(url):
        eventually(lambda: messages.texts() == ["AB123CD"])


def test_tls(broker, tmp_path, monkeypatch):
    monkeypatch.setattr(courier, "GRACE_SECONDS", 10)
    cert, key = certificate(tmp_path)
    broker.start("allow_anonymous true", f"certfile {cert}", f"keyfile {key}")
    monkeypatch.setenv("SSL_CERT_FILE", str(cert))
    with to(broker.url.replace("mqtt:", "mqtts:")) as dispatcher:
        dispatcher.send(event())
        eventually(lambda: list(dispatcher.undelivered().values()) == [0])


@pytest.mark.parametrize("url", ["localhost", "http://localhost", "mqtt://localhost/a/+", "mqtt://localhost:port"])
def test_a_malformed_url_is_refused(url):
    with pytest.raises(OptionError, match="--mqtt"):
        to(url)


def test_different_names_get_different_topics():
    assert topic_word("north-gate_2") == "north-gate_2"
    assert len(set(map(topic_word, ["a b", "a/b", "a_b", "东门", "西门"]))) == 5
