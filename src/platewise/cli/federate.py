"""`platewise federate`."""

import argparse
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from platewise.cli.data_options import add_data_options, load_datasets, printable
from platewise.cli.federate_options import DEFAULT_DELTA, add_run_options, federation_of, probability
from platewise.cli.numbers import count, number, part, positive
from platewise.cli.progress import say
from platewise.errors import OptionError

if TYPE_CHECKING:
    from platewise.federated.federation import Federation

DEFAULT_PORT = 9092
DEFAULT_TIMEOUT_SECONDS = 1800
_port = number(int, "from 0 to 65535", lambda x: 0 <= x < 2**16)


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)

    def add(name: str, act: Callable[[argparse.Namespace], None], summary: str) -> argparse.ArgumentParser:
        action = actions.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        action.set_defaults(act=act)
        return action

    simulate = add("simulate", _simulate, "try a federation on one machine")
    add_data_options(simulate)
    simulate.add_argument("--clients", type=count, metavar="N", help="how many sites (default: 4, or one a source)")
    simulate.add_argument("--by-source", action="store_true", help="keep each source at one site; else split equally")
    add_run_options(simulate)

    keys = add("keys", _keys, "make the keys of a server and its sites")
    keys.add_argument("sites", nargs="+", metavar="SITE", help="a short name for each site")
    keys.add_argument("--out", required=True, type=Path, metavar="DIR", help="a new folder")

    server = add("server", _server, "lead the training of real sites")
    server.add_argument("--keys", required=True, type=Path, metavar="DIR", help="the server's folder of keys")
    server.add_argument("--host", default="0.0.0.0", help="the address to listen on (default: all of IPv4)")
    server.add_argument("--port", type=_port, default=DEFAULT_PORT, help="0 takes a free one (default: %(default)s)")
    server.add_argument("--min-sites", type=count, metavar="N", help="the fewest in a round (default: 3)")
    server.add_argument("--validate-on", dest="data", nargs="+", default=[], metavar="DATA", help="the server's own")
    server.set_defaults(format=None, classes=None, crops=None)
    add_run_options(server)

    join = add("join", _join, "train on this site's pictures for a server")
    join.add_argument("address", type=_address, metavar="ADDRESS", help=f"the server's HOST[:PORT] ({DEFAULT_PORT})")
    add_data_options(join)
    join.add_argument("--keys", required=True, type=Path, metavar="DIR", help="this site's folder of keys")
    join.add_argument("--out", type=Path, metavar="DIR", help="a new folder for the finished model")
    terms = join.add_argument_group("this site's terms")
    terms.add_argument("--max-epsilon", type=positive, help="demand differential privacy, and stop at this epsilon")
    terms.add_argument("--delta", type=probability, default=DEFAULT_DELTA, help="(default: %(default)s)")
    terms.add_argument(
        "--no-secure-aggregation", action="store_true", help="allow the server to see this site's updates"
    )
    terms.add_argument("--base", metavar="MODEL", help="this site's copy of the pretrained network under an adapter")

    for action, wait in ((server, "for a site's reply"), (join, "for a server that is away")):
        text = f"how long to wait {wait} (default: %(default)s)"
        action.add_argument("--timeout", type=positive, default=DEFAULT_TIMEOUT_SECONDS, metavar="SECONDS", help=text)
    for action in (simulate, join):
        action.add_argument("--validation", type=part, default=0.1, metavar="SHARE", help="to hold out (default: 0.1)")
        action.add_argument("--device", choices=("auto", "cpu", "cuda"), default="auto")
    for action in (simulate, server, join):
        action.add_argument("--threads", type=count, metavar="N", help="how many cores to use (default: all)")
        action.add_argument("--quiet", action="store_true", help="show no progress")


def run(args: argparse.Namespace) -> int:
    if getattr(args, "threads", None):
        from platewise.training.job import limit_threads

        limit_threads(args.threads)
    args.act(args)
    return 0


def _simulate(args: argparse.Namespace) -> None:
    federation = federation_of(args)

    from platewise.federated.simulation import Partition, simulate
    from platewise.training.cluster import join_cluster

    advice, partition = _how_to_use(federation), Partition(args.clients, args.by_source, args.validation)
    with join_cluster(args.device) as cluster:
        outcome = simulate(federation, load_datasets(args), partition, cluster, _voice(args))
    print(outcome, advice)


def _keys(args: argparse.Namespace) -> None:
    from platewise.federated.keys import SERVER, make_keys

    make_keys(args.out, args.sites)
    print(f"Keep {args.out / SERVER} for the server. Give each site its own folder, privately, and delete it here.")


def _server(args: argparse.Namespace) -> None:
    federation = federation_of(args, args.min_sites)

    from platewise.federated.keys import Keys
    from platewise.federated.running import serve

    advice, keys = _how_to_use(federation), Keys(args.keys, of_server=True)
    outcome = serve(federation, (args.host, args.port), keys, load_datasets(args), args.timeout, _voice(args))
    print(outcome, advice)


def _join(args: argparse.Namespace) -> None:
    if args.out and (args.out.is_file() or any(args.out.glob("*"))):
        raise OptionError(f"{args.out}: this is not empty; name a new folder with --out")

    from platewise.federated.consent import Consent
    from platewise.federated.keys import Keys
    from platewise.federated.running import join
    from platewise.federated.site import Site, SiteOptions
    from platewise.training.cluster import join_cluster

    keys, voice = Keys(args.keys, of_server=False), _voice(args)
    consent = Consent(args.no_secure_aggregation, args.max_epsilon, args.delta, args.base)
    with join_cluster(args.device) as cluster:
        options = SiteOptions(consent, args.validation, args.out, cluster, args.threads)
        join(Site(keys, load_datasets(args), options, voice), args.address, args.timeout, voice)
    print("The run is finished." + (f" The model is in {args.out}" if args.out else ""))


def _how_to_use(federation: "Federation") -> str:
    from platewise.training.card import option_for

    return f"Use the model with {option_for(federation.role, federation.design)} {shlex.quote(str(federation.out))}"


def _voice(args: argparse.Namespace) -> Callable[[str], None]:
    def tell(line: str) -> None:
        if not args.quiet:
            say(printable(line), sys.stderr)

    return tell


def _address(text: str) -> tuple[str, int]:
    try:
        parts = urlsplit(text if "//" in text else f"//{text}")
        if parts.hostname and not parts.path.strip("/"):
            return parts.hostname, parts.port or DEFAULT_PORT
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected something like hub.example:{DEFAULT_PORT}, not {text}")
