import pytest

from tests.sample import CAR
from tests.server.running import TOKEN, client_of, running_server


@pytest.fixture(scope="session")
def car():
    """A photo of PW482KT."""
    return CAR.read_bytes()


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """Of a server with the default settings, which the tests of one file share."""
    with running_server(tmp_path_factory.mktemp("server")) as server, client_of(server) as client:
        yield client


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """Of a server that wants TOKEN, which this client does not send by itself."""
    with running_server(tmp_path_factory.mktemp("server"), token=TOKEN) as server, client_of(server) as client:
        yield client
