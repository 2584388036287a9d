"""A real server on loopback, in a thread of the test."""

import threading
from contextlib import contextmanager
from dataclasses import replace

from platewise.events.settings import DeliverySettings
from platewise.server.listening import open_server
from platewise.server.settings import ServerSettings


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
