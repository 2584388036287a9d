"""A real server on loopback, in a thread of the test."""

import io
import threading
from contextlib import contextmanager
from dataclasses import replace

import httpx2
from PIL import Image

from platewise.events.settings import DeliverySettings
from platewise.server.listening import open_server
from platewise.server.settings import ServerSettings

TOKEN = "open-sesame"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


@contextmanager
def running_server(folder, *, delivery=None, **settings):
    """Yields a `Server`, whose log is `folder / "events.db"`."""
    delivery = replace(delivery or DeliverySettings(), log=folder / "events.db")
    with open_server(ServerSettings(**{"port": 0, **settings}, delivery=delivery)) as server:
        thread = threading.Thread(target=server.run)
        thread.start()
        try:
            yield server
        finally:
            server.stop()
            thread.join()


def client_of(server, **options):
    return httpx2.Client(base_url=server.url, timeout=60, trust_env=False, **options)


def jpeg_of(picture=None):
    """By default a grey picture, without plates."""
    file = io.BytesIO()
    (picture or Image.new("RGB", (160, 120), "grey")).save(file, "JPEG")
    return file.getvalue()
