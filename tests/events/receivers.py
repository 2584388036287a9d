"""A real HTTP receiver and a real MQTT broker, on loopback, which tests can stop and start."""

import json
import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import pytest
from paho.mqtt.client import CallbackAPIVersion, Client

from tests.events.samples import eventually


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Request(NamedTuple):
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class HttpReceiver:
    """`answer(request)` gives the status; `taken` has the requests that got a 2xx."""

    def __init__(self, tls=None):
        self.port = free_port()
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}/hook"
        self.answer = lambda request: 204
        self.requests, self.taken = [], []
        self._server, self._tls = None, tls

    @property
    def texts(self):
        return [request.json.get("text") for request in self.taken]

    def start(self):
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = Request(self.path, dict(self.headers), self.rfile.read(int(self.headers["Content-Length"])))
                receiver.requests.append(request)
                status = receiver.answer(request)
                if status < 300:
                    receiver.taken.append(request)
                self.send_response(status)
                self.send_header("Location", "/elsewhere")
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        if self._tls:
            self._server.socket = self._tls.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None


class Mosquitto:
    def __init__(self, folder):
        self._program = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin")
        if not self._program:
            pytest.skip("needs the Mosquitto broker")
        self.folder, self.port, self._process = folder, free_port(), None
        self.url = f"mqtt://127.0.0.1:{self.port}"

    def start(self, *lines):
        """Sessions outlast a stop, so a subscriber misses nothing that the broker has taken."""
        common = ["user root", "persistence true", f"persistence_location {self.folder}/", "log_dest none"]
        config = self.folder / "mosquitto.conf"
        config.write_text("\n".join([*common, f"listener {self.port} 127.0.0.1", *(lines or ["allow_anonymous true"])]))
        self._process = subprocess.Popen([self._program, "-c", config], stderr=subprocess.DEVNULL)
        eventually(self._listens)

    def stop(self):
        if self._process:
            self._process.terminate()
            self._process.wait()

    @contextmanager
    def subscriber(self, name="", login=None):
        """Yields a list that fills with every message. One with a `name` keeps its session."""
        messages, subscribed = Messages(), threading.Event()
        client = Client(CallbackAPIVersion.VERSION2, name, clean_session=not name)
        if login:
            client.username_pw_set(*login)
        client.on_connect = lambda *_: client.subscribe("#", qos=1)
        client.on_subscribe = lambda *_: subscribed.set()
        client.on_message = lambda _client, _data, message: messages.append(message)
        client.connect("127.0.0.1", self.port)
        client.loop_start()
        try:
            assert subscribed.wait(10)
            yield messages
        finally:
            client.disconnect()
            client.loop_stop()

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Messages(list):
    def on(self, topic):
        return [message.payload for message in self if message.topic.startswith(topic)]

    def texts(self, topic="platewise/gate/event"):
        return [json.loads(payload)["text"] for payload in self.on(topic)]


def certificate(folder):
    """A self-signed certificate for 127.0.0.1, and its key."""
    files = folder / "cert.pem", folder / "key.pem"
    options = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test"
    command = ["openssl", *options.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*command, "-out", files[0], "-keyout", files[1]], check=True, capture_output=True)
    return files
