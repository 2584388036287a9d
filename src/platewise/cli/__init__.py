"""The `platewise` command. Each subcommand is a module here, with `configure(parser)` and `run(args) -> int`."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from platewise.errors import OptionError, PlatewiseError

COMMANDS = {
    "read": "read the plates in photos",
    "watch": "report each vehicle in videos and live cameras",
    "redact": "cover the plates in photos and videos",
    "events": "search, export or erase an event log",
    "visits": "pair entries with exits in an event log",
    "serve": "run the HTTP server and the web app",
    "data": "check or convert labelled photos",
    "synth": "draw synthetic plates",
    "train": "train or fine-tune a detector or reader",
    "eval": "measure models on labelled photos",
    "export": "export a model to ONNX, or the web app as static files",
}
EXTRAS = {
    "train": {"onnx", "safetensors", "torch"},
    "serve": {"fastapi", "prometheus_client", "starlette", "uvicorn"},
}


def main(argv: Sequence[str] | None = None) -> int:
    """Exit with 0 if all went well, 1 if some input failed, and 2 if the command line is wrong."""
    try:
        args = _parse(sys.argv[1:] if argv is None else list(argv))
        return args.run(args)
    except (PlatewiseError, OSError) as error:
        if isinstance(error, BrokenPipeError):  # as in `platewise read photos | head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
        complain(error)
        return 2 if isinstance(error, OptionError) else 1
    except ModuleNotFoundError as error:
        extra = next((extra for extra, modules in EXTRAS.items() if error.name in modules), None)
        if extra is None:
            raise
        complain(f"this needs {error.name}: install platewise with its extra, as in pip install '.[{extra}]'")
        return 1
    except KeyboardInterrupt:
        return 130


def complain(problem: object) -> None:
    print(f"platewise: {problem}", file=sys.stderr)


def _parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="platewise", description="Licence plate recognition, offline.")
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    parser.set_defaults(run=lambda args: _version() if args.version else parser.error("name a command"))
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if words[:1] == [name]:  # only the chosen command pays for its imports
            module = import_module(f"platewise.cli.{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(words)


def _version() -> int:
    from importlib.metadata import version

    print(f"platewise {version('platewise')}")
    return 0
