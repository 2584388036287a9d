"""Time everything that platewise does, through each interface, beside fast-alpr where it can do the same.

usage: python benchmarks/everything.py --peer-python PYTHON [PART...]

The parts are photos, commands, watch, redact, serve, browser and batch. Each is a script in this folder, which says
what it needs and has further measurements.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from reading import HERE, SHARED, unpack


def parts(peer, scenes):
    beside = ["--peer-python", peer]
    return {
        "photos": ["reading.py", *beside, "accuracy", "mosaics", "folder", "kinds", "start", "photo"],
        "commands": ["commands.py"],
        "watch": ["video.py", *beside, "file"],
        "redact": ["redaction.py", *beside],
        "serve": ["server.py", scenes, *beside, "--peer-script", SHARED / "peer" / "run.py"],
        "browser": ["browser.py", "--video", SHARED / "data" / "toll-gate.mp4"],
        "batch": ["batch.py", "speed"],
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--peer-python", required=True)
    args = parser.parse_args()
    failed = []
    with tempfile.TemporaryDirectory() as scratch:
        unpack(Path(scratch), "dev-scenes")
        known = parts(args.peer_python, Path(scratch, "dev-scenes"))
        for name in args.parts or known:
            script, *words = known.get(name) or parser.error(f"no such part: {name}")
            print(f"\n## {name}", flush=True)
            if subprocess.run([sys.executable, HERE / script, *words], check=False).returncode:
                failed.append(name)
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
