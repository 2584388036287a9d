"""Delivery to an MQTT broker."""

import json
import os
import socket
import sys
import threading
from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote

from paho.mqtt.client import Client, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from platewise.errors import OptionError
from platewise.events.home_assistant import discovery_messages, source_topic, topic_word
from platewise.events.receiver import Receiver, Refused, Unavailable, short_hash
from platewise.results import Event, Message, new_id

_PORTS = {"mqtt": 1883, "mqtts": 8883}
_KEEPALIVE_SECONDS = 20
_CONNECT_SECONDS = 2
_CONFIRM_SECONDS = 15
_LONGEST_RECONNECT_SECONDS = 5


class Broker(Receiver):
    """Events come from the outbox, and are not retained: a replayed one could open a gate.

    Discovery and availability describe the present, so they bypass the outbox and are sent anew on each connection.
    """

    def __init__(self, url: str, sources: Sequence[str]) -> None:
        super().__init__("--mqtt", url, _PORTS)
        self._root = unquote(self.url.path).strip("/") or "platewise"
        if set(self._root) & set("+#\0"):
            raise OptionError("the topic in --mqtt cannot hold + or #")
        # A connection has one last will, so each process needs a topic of its own, the same on each run.
        process = f"{topic_word(socket.gethostname())}-{short_hash(repr(sorted(sources)))}"
        self._process_topic = f"{self._root}/process/{process}"
        self._is_up: dict[str, bool | None] = dict.fromkeys(sources)
        self._announcing = threading.Lock()
        self._connected = threading.Event()
        self._trouble = "does not answer"
        self._refusals: dict[int, str] = {}

        # Before version 5, a broker confirms even the messages that its access list makes it drop.
        self._client = Client(CallbackAPIVersion.VERSION2, f"platewise-{new_id()[:12]}", protocol=MQTTv5)
        if self.url.username:
            password = unquote(self.url.password or "") or os.environ.get("PLATEWISE_MQTT_PASSWORD")
            self._client.username_pw_set(unquote(self.url.username), password)
        if self.url.scheme == "mqtts":
            self._client.tls_set()
        self._client.will_set(self._process_topic, "offline", qos=1, retain=True)
        self._client.reconnect_delay_set(1, _LONGEST_RECONNECT_SECONDS)
        self._client.on_connect = self._on_connect
        self._client.on_connect_fail = self._on_connect_fail
        self._client.on_disconnect = lambda *_: self._connected.clear()
        self._client.on_publish = self._on_publish
        self._client.on_socket_open = _send_without_delay

    def open(self) -> None:
        port = self.url.port or _PORTS[self.url.scheme]
        self._client.connect_async(str(self.url.hostname), port, _KEEPALIVE_SECONDS)
        self._client.loop_start()

    def observe(self, message: Message) -> None:
        with self._announcing:
            was_up = self._is_up.get(message.source)
            # Files and phones send no status; and the end of a track may follow its camera's `source_down`.
            is_up = was_up is not False if isinstance(message, Event) else message.type == "source_up"
            self._is_up[message.source] = is_up
            if is_up != was_up and self._connected.is_set():
                self._announce(message.source)

    def deliver(self, message: Message) -> None:
        if not self._connected.wait(_CONNECT_SECONDS):
            raise Unavailable(self._trouble)
        leaf = "event" if isinstance(message, Event) else "status"
        if isinstance(message, Event) and message.crop_jpeg:  # first, so that an automation finds it there
            self._publish(source_topic(self._root, message.source, "crop"), message.crop_jpeg)
        payload = json.dumps(message.to_dict(), ensure_ascii=False).encode()
        self._publish(source_topic(self._root, message.source, leaf), payload)

    def close(self) -> None:
        with self._announcing:
            if self._connected.is_set():
                for source in self._is_up:
                    self._retain(source_topic(self._root, source, "availability"), "offline")
                self._retain(self._process_topic, "offline")
        self._client.disconnect()
        self._client.loop_stop()

    def _publish(self, topic: str, payload: bytes) -> None:
        try:
            receipt = self._client.publish(topic, payload, qos=1)
            receipt.wait_for_publish(_CONFIRM_SECONDS)
            confirmed = receipt.is_published()
        except (RuntimeError, ValueError) as error:
            raise Unavailable(str(error)) from error
        if not confirmed:
            raise Unavailable("does not confirm messages")
        if refusal := self._refusals.pop(receipt.mid, None):
            raise Refused(f"refuses {topic}: {refusal}")

    def _announce(self, source: str) -> None:
        for topic, payload in discovery_messages(self._root, source, self._process_topic).items():
            self._retain(topic, payload)
        self._retain(source_topic(self._root, source, "availability"), "online" if self._is_up[source] else "offline")

    def _retain(self, topic: str, payload: str) -> None:
        # At QoS 1, an unconfirmed old state would be sent again after the new one.
        self._client.publish(topic, payload, qos=0, retain=True)

    def _on_connect(self, client: Client, userdata: Any, flags: Any, reason: ReasonCode, properties: Any) -> None:
        if reason.is_failure:
            self._trouble = f"refuses the connection: {reason}"
            return
        with self._announcing:
            self._retain(self._process_topic, "online")
            for source in self._is_up:
                self._announce(source)
            self._trouble = "has dropped the connection"
            self._connected.set()

    def _on_connect_fail(self, client: Client, userdata: Any) -> None:
        self._trouble = str(sys.exception() or "cannot be reached")  # paho calls this while it handles the error

    def _on_publish(self, client: Client, userdata: Any, mid: int, reason: ReasonCode, properties: Any) -> None:
        if reason.is_failure:
            self._refusals[mid] = str(reason)


def _send_without_delay(client: Client, userdata: Any, connection: Any) -> None:
    """Nagle's algorithm would hold an event back for 40 ms after an announcement."""
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
