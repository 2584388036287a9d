"""Keys and TLS, on loopback."""

import shutil
import socket
import ssl
import stat
import threading
from contextlib import closing, suppress
from queue import Queue

import pytest

from platewise.errors import DataError, OptionError
from platewise.federated.errors import FederationError
from platewise.federated.keys import Keys, make_keys
from platewise.federated.transport import TlsHub, answer_server

PATIENCE = 120


@pytest.fixture
def keys(tmp_path):
    make_keys(tmp_path / "keys", ["north", "gone"])
    (tmp_path / "keys/server/sites/gone.pem").unlink()
    make_keys(tmp_path / "foreign", ["north"])
    return lambda name: Keys(tmp_path / name, of_server=name.endswith("server"))


def listen(keys, timeout=PATIENCE):
    lines = Queue()
    return TlsHub(("127.0.0.1", 0), keys("keys/server"), timeout, lines.put), lines


def attend(hub, keys, answer=bytes.upper):
    for _ in answer_server(("127.0.0.1", hub.port), keys, answer, 0, lambda line: None):
        pass


def test_unknown_sites_are_refused(keys, tmp_path):
    hub, lines = listen(keys)
    with closing(hub):
        with pytest.raises(FederationError, match="not on its roster"):
            attend(hub, keys("keys/gone"))
        with pytest.raises(FederationError, match="does not match the keys"):
            attend(hub, keys("foreign/north"))

        shutil.copy(tmp_path / "keys/north/authority.pem", tmp_path / "foreign/north")  # now it trusts this server
        anonymous = ssl.create_default_context(cafile=tmp_path / "keys/north/authority.pem")
        for context in (keys("foreign/north").tls(), anonymous):
            plain = socket.create_connection(("127.0.0.1", hub.port))
            with pytest.raises(OSError), context.wrap_socket(plain, server_hostname="server") as connection:
                connection.recv(1)
        assert all("refused a connection" in lines.get(timeout=PATIENCE) for _ in range(4))
        assert hub.links() == []


def test_a_site_that_hangs_is_dropped_and_can_come_back(keys):
    (hub, _), woken = listen(keys, timeout=0.2), threading.Event()

    def hang():
        with suppress(FederationError):
            attend(hub, keys("keys/north"), lambda request: woken.wait() and request)

    site = threading.Thread(target=hang, daemon=True)
    with closing(hub):
        site.start()
        hub.wait_for(1, patiently=True)
        with pytest.raises(TimeoutError):
            hub.links()[0].call(b"train")
        assert hub.links() == []
        woken.set()
        hub.wait_for(1, patiently=True)
    site.join(PATIENCE)
    assert not site.is_alive()


def test_keys_are_private_and_never_overwritten(keys, tmp_path):
    assert stat.S_IMODE((tmp_path / "keys/north/identity.pem").stat().st_mode) == 0o600
    secrets = [path.parent.name for path in (tmp_path / "keys").rglob("*.pem") if "PRIVATE" in path.read_text()]
    assert sorted(secrets) == ["gone", "north", "server"]
    with pytest.raises(OptionError, match="not empty"):
        make_keys(tmp_path / "keys", ["east"])
    with pytest.raises(DataError, match="not one member's folder"):
        keys("keys")
    with pytest.raises(OptionError, match="not a site's keys"):
        Keys(tmp_path / "keys/server", of_server=False)


@pytest.mark.parametrize("names", [["a", "A"], ["Server"], ["../up"], [""], ["x" * 65]])
def test_bad_names_make_no_keys(names, tmp_path):
    with pytest.raises(OptionError):
        make_keys(tmp_path / "keys", names)
    assert not (tmp_path / "keys").exists()


def test_only_a_site_of_this_federation_can_sign(keys):
    north = keys("keys/north")
    signers = [keys(name) for name in ("keys/north", "keys/server", "foreign/north")]
    assert [north.signer(b"it", one.sign(b"it"), one.certificate) for one in signers] == [north.number, None, None]


def test_hidden_files_are_not_on_the_roster(tmp_path):
    make_keys(tmp_path / "made", ["north"])
    (tmp_path / "made/server/sites/._north.pem").write_bytes(b"\x00\x05\x16\x07")
    assert list(Keys(tmp_path / "made/server", of_server=True).roster.values()) == ["north"]
