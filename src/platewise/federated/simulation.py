"""A whole federation in one process: the same server and sites, with their messages handed over directly."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from platewise.datasets.loading import Dataset
from platewise.datasets.sample import Sample
from platewise.datasets.splits import related, train_and_val
from platewise.errors import OptionError
from platewise.federated.consent import Consent
from platewise.federated.errors import FederationError
from platewise.federated.federation import Federation
from platewise.federated.keys import Keys, make_keys
from platewise.federated.links import Hub, Link
from platewise.federated.server import Server
from platewise.federated.site import Site, SiteOptions
from platewise.training.cluster import Cluster

PAPERS_SITES = 4


def _split_equally(samples: Sequence[Sample], sites: int, seed: int) -> list[list[Sample]]:
    """At random, with the pictures of one vehicle or video at one site."""
    clusters = related(samples)
    if len(clusters) < sites:
        raise OptionError(f"{sites} sites need as many unrelated pictures, and there are {len(clusters)}")
    shuffled = [clusters[index] for index in np.random.default_rng(seed).permutation(len(clusters))]
    return _deal([[samples[index] for index in cluster] for cluster in shuffled], sites)


def _split_by_source(samples: Sequence[Sample], sites: int | None) -> list[list[Sample]]:
    """A site for each source, or the sources dealt whole to fewer sites."""
    sources = defaultdict(list)
    for sample in samples:
        sources[sample.source or sample.store].append(sample)
    if len(sources) < (sites or 1):
        raise OptionError(f"{sites} sites need as many sources, and there are {len(sources)}")
    return _deal(list(sources.values()), sites or len(sources))


def _deal(lots: list[list[Sample]], sites: int) -> list[list[Sample]]:
    shares: list[list[Sample]] = [[] for _ in range(sites)]
    for lot in sorted(lots, key=len, reverse=True):
        min(shares, key=len).extend(lot)
    return shares


class DirectLink(Link):
    def __init__(self, site: Site) -> None:
        self.site, self.name, self.number = site, site.keys.name, site.keys.number

    def call(self, request: bytes) -> bytes:
        reply = self.site.answer(request)
        if self.site.failure:
            raise FederationError(f"{self.name}: {self.site.failure}") from self.site.failure
        return reply


class DirectHub(Hub):
    def __init__(self, links: Sequence[Link], say: Callable[[str], None]) -> None:
        self._links, self.expected, self.say = list(links), len(links), say

    def links(self) -> list[Link]:
        return self._links

    def wait_for(self, count: int, *, patiently: bool) -> None:
        if patiently:
            raise FederationError(f"fewer than {count} sites can take part")


@dataclass(frozen=True)
class Partition:
    sites: int | None = None
    """The default is the paper's four, or one for each source."""
    by_source: bool = False
    validation: float = 0.1
    """The share that the server holds out, where the data has no validation split of its own."""

    def divide(self, data: Sequence[Dataset], seed: int) -> tuple[list[Dataset], Dataset]:
        """Each site's pictures, and the server's."""
        samples = [sample for dataset in data for sample in dataset.samples]
        learnt, held_out = train_and_val(samples, val=self.validation, seed=seed)
        if self.by_source:
            shares = _split_by_source(learnt, self.sites)
        else:
            shares = _split_equally(learnt, self.sites or PAPERS_SITES, seed)
        return [replace(data[0], samples=share) for share in shares], replace(data[0], samples=held_out)


def simulate(
    federation: Federation, data: Sequence[Dataset], partition: Partition, cluster: Cluster, say: Callable[[str], None]
) -> str:
    """Run or resume, and say how it ended."""
    shares, held_out = partition.divide(data, federation.seed)
    names = [f"site-{number + 1}" for number in range(len(shares))]
    sizes = ", ".join(f"{len(share.samples):,}" for share in shares)
    say(f"pictures at the sites: {sizes}; held out: {len(held_out.samples):,}")
    pictures = hashlib.sha256(ascii([[sample.image for sample in share.samples] for share in shares]).encode())
    consent = Consent(waives_secure_aggregation=not federation.plan.secure, trusts_base=True)
    with TemporaryDirectory() as folder:
        make_keys(Path(folder), names)
        links = []
        for number, (name, share) in enumerate(zip(names, shares, strict=True)):
            options = SiteOptions(
                consent, 0.0, None, cluster, federation.threads, federation.seed * len(names) + number
            )
            site = Site(Keys(Path(folder) / name, of_server=False), [share], options, partial(_tell, say, name))
            links.append(DirectLink(site))
        own = [held_out] if held_out.samples else []
        return Server(federation, DirectHub(links, say), own, pictures.hexdigest()).run()


def _tell(say: Callable[[str], None], name: str, line: str) -> None:
    say(f"  {name}: {line}")
