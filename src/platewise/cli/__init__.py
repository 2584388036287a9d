"""The `platewise` command. Each subcommand is a module here, with `configure(parser)` and `run(args) -> int`."""

import argparse
import atexit
import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from platewise.cli.progress import say
from platewise.errors import OptionError, PlatewiseError

COMMANDS = {
    "read": "read the plates in photos",
    "watch": "report each vehicle in videos and live cameras",
    "batch": "read a large archive into Parquet files",
    "redact": "cover the plates in photos and videos",
    "events": "search, export or erase an event log",
    "visits": "pair entries with exits in an event log",
    "serve": "run the HTTP server and the web app",
    "data": "check or convert labelled photos",
    "synth": "draw synthetic plates",
    "label": "label photos with models, for review and training",
    "train": "train or fine-tune a detector or reader",
    "federate": "train across sites that cannot share their photos",
    "eval": "measure models on labelled photos",
    "export": "export a model to ONNX, or the web app as static files",
}
EXTRAS = {
    "train": {"onnx", "safetensors", "torch"},
    "serve": {"fastapi", "prometheus_client", "starlette", "uvicorn"},
    "sam": {"peft", "transformers"},
    "federated": {"cryptography", "dp_accounting", "flwr"},
    "ray": {"ray"},
}


def main(argv: Sequence[str] | None = None) -> int:
    """Exit with 0 if all went well, 1 if some input failed, and 2 if the command line is wrong."""
    _prepare_process()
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
    say(f"platewise: {problem}", sys.stderr)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        from platewise.video.addresses import without_secrets

        # The message may repeat a camera's URL.
        super().error(" ".join(map(without_secrets, message.split(" "))))


def _parse(words: list[str]) -> argparse.Namespace:
    parser = _Parser(prog="platewise", description="Licence plate recognition, offline.")
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    parser.set_defaults(run=lambda args: _version() if args.version else parser.error("name a command"))
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if words[:1] == [name]:  # only the chosen command pays for its imports
            module = import_module(f"platewise.cli.{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
            try:
                return command.parse_intermixed_args(words[1:])  # options may stand between files
            except TypeError:  # argparse cannot do that for a command with subcommands of its own
                return command.parse_args(words[1:])
    return parser.parse_args(words)


def _prepare_process() -> None:
    # Our matrices are tiny, and each BLAS thread spins for a while as NumPy and OpenCV load.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")  # each core has a worker of its own
    os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")  # a bad picture gets one message, ours
    atexit.register(gc.freeze)  # collecting garbage on the way out would be a tenth of a short run
    warnings.filterwarnings("ignore", module="PIL")
    if isinstance(sys.stdout, io.TextIOWrapper):  # plates and file names come in any script, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")


def _version() -> int:
    from importlib.metadata import version

    print(f"platewise {version('platewise')}")
    return 0
