"""A process that sends events, says so, and waits to be killed: `python -m tests.events.doomed OPTION...`."""

import argparse
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from platewise.cli.delivery_options import add_delivery_options, delivery_settings
from platewise.events.dispatcher import Dispatcher
from tests.events.samples import event

TEXTS = [f"AB{number}" for number in range(20)]


@contextmanager
def killed_afterwards(*options):
    """The block runs once all of TEXTS have been sent."""
    command = [sys.executable, "-m", __name__, *map(str, options)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=Path(__file__).parents[2]) as process:
        try:
            assert process.stdout.readline() == b"sent\n"
            yield
        finally:
            process.kill()


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    add_delivery_options(parser)
    with Dispatcher(delivery_settings(parser.parse_args()), ["gate"]) as dispatcher:
        for text in TEXTS:
            dispatcher.send(event(text))
        print("sent", flush=True)
        signal.pause()
