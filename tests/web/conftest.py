import pytest

from platewise.server.webapp_export import export_webapp
from tests.server.running import running_server
from tests.web.browsing import CHROMIUM, chromium, static_host


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The exported app, in a subfolder of its host."""
    folder = tmp_path_factory.mktemp("host") / "plates"
    export_webapp(folder)
    return folder


@pytest.fixture(scope="module")
def static_url(site):
    with static_host(site.parent) as url:
        yield f"{url}/{site.name}/"


@pytest.fixture(scope="module")
def camera_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("camera") / "camera.y4m"
    yield path
    path.unlink(missing_ok=True)  # raw video is large


@pytest.fixture(scope="module")
def browser(camera_file):
    if not CHROMIUM:
        pytest.skip("needs Chromium on PATH")
    with chromium(camera_file) as browser:
        yield browser


@pytest.fixture
def context(browser):
    """A new user's browser. An uncaught error, or a breach of the app's own security policy, fails the test."""
    faults = []
    with browser.new_context(permissions=["camera"], timezone_id="Asia/Tokyo") as context:
        context.on("weberror", lambda fault: faults.append(str(fault.error)))
        context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        yield context
    assert not faults


@pytest.fixture
def server(tmp_path):
    with running_server(tmp_path) as server:
        yield server
