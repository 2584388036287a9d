"""The server and a site as programs of their own, joined by TLS."""

from collections.abc import Callable, Sequence
from contextlib import closing

from platewise.datasets.loading import Dataset
from platewise.federated.federation import Federation
from platewise.federated.keys import Keys
from platewise.federated.server import Server
from platewise.federated.site import Site
from platewise.federated.transport import Address, TlsHub, answer_server


def serve(
    federation: Federation,
    address: Address,
    keys: Keys,
    held_out: Sequence[Dataset],
    timeout: float,
    say: Callable[[str], None],
) -> str:
    """Run or resume, and say how it ended."""
    with closing(TlsHub(address, keys, timeout, say)) as hub:
        return Server(federation, hub, held_out).run()


def join(site: Site, address: Address, patience: float, say: Callable[[str], None]) -> None:
    """Take part until the run is over."""
    with closing(answer_server(address, site.keys, site.answer, patience, say)) as replies:
        for _ in replies:
            if site.failure:
                raise site.failure
            if site.finished:
                return
