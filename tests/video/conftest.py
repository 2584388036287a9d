import pytest

from tests.video.cameras import MjpegCamera, RtspServer
from tests.video.clips import at_rate, driving, write_clip


@pytest.fixture(scope="session")
def one_car(tmp_path_factory):
    """Three seconds, in which KT482AB crosses from left to right."""
    path = tmp_path_factory.mktemp("clips") / "one-car.mp4"
    return write_clip(path, driving(("KT482AB", {0.3: -100, 2.5: 740})), at_rate(3), options={"movflags": "faststart"})


@pytest.fixture(scope="session")
def parked_car(tmp_path_factory):
    path = tmp_path_factory.mktemp("clips") / "parked.mp4"
    return write_clip(path, driving(("KT482AB", {0: 320, 9: 320})), at_rate(2, 25))


@pytest.fixture
def rtsp(tmp_path):
    if not RtspServer.program:
        pytest.skip("needs the MediaMTX server")
    server = RtspServer(tmp_path)
    server.start()
    yield server
    server.stop()


@pytest.fixture
def mjpeg():
    """A car is parked before it."""
    camera = MjpegCamera(driving(("KT482AB", {0: 320, 999: 320})))
    camera.start()
    yield camera
    camera.stop()
