"""The built package, away from the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

from tests.sample import CAR, TEXT

ROOT = Path(__file__).parents[1]


def test_the_wheel_has_every_file_and_reads_a_plate(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        packed = set(wheel.namelist())
    sources = (path for path in (ROOT / "src").rglob("*.*") if path.is_file() and path.suffix != ".pyc")
    assert {path.relative_to(ROOT / "src").as_posix() for path in sources} <= packed

    command = [sys.executable, "-m", "platewise", "read", CAR, "--json", "--draw", "drawn"]
    output = subprocess.check_output(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path / "site")})
    assert json.loads(output)["plates"][0]["text"] == TEXT
