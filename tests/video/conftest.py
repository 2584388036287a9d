import pytest

from tests.video.clips import at_rate, driving, write_clip


@pytest.fixture(scope="session")
def one_car(tmp_path_factory):
    """Three seconds, in which KT482AB crosses from left to right."""
    path = tmp_path_factory.mktemp("clips") / "one-car.mp4"
    return write_clip(path, driving(("KT482AB", {0.3: -100, 2.5: 740})), at_rate(3), options={"movflags": "faststart"})
