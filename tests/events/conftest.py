import pytest

from platewise.events import courier
from tests.events.receivers import HttpReceiver, Mosquitto


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(courier, "FIRST_PAUSE_SECONDS", 0.01)
    monkeypatch.setattr(courier, "LONGEST_PAUSE_SECONDS", 0.05)
    monkeypatch.setattr(courier, "GRACE_SECONDS", 0.2)


@pytest.fixture
def log(tmp_path):
    return tmp_path / "events.db"


@pytest.fixture
def receiver():
    """Not yet started."""
    receiver = HttpReceiver()
    yield receiver
    receiver.stop()


@pytest.fixture
def broker(tmp_path):
    """Not yet started."""
    broker = Mosquitto(tmp_path)
    yield broker
    broker.stop()
