import csv
import json
import os
import pty
import shutil
import subprocess
import sys
import termios

import numpy as np
import PIL.Image
import pytest

from platewise.imaging.decoding import load_rgb
from tests.sample import BOX, CAR, TEXT, car, overlap, plate

COMMAND = [sys.executable, "-m", "platewise", "read"]


@pytest.fixture
def read(tmp_path):
    def run(*words, **options):
        done = subprocess.run([*COMMAND, *map(str, words)], cwd=tmp_path, capture_output=True, **options)
        return done.returncode, done.stdout.decode().splitlines(), done.stderr.decode().splitlines()

    return run


@pytest.fixture
def photos(tmp_path):
    (tmp_path / "photos" / "gate").mkdir(parents=True)
    shutil.copy(CAR, tmp_path / "photos" / "a.jpg")
    (tmp_path / "photos" / "b.jpg").write_bytes(CAR.read_bytes()[:9000])
    PIL.Image.new("RGB", (64, 64)).save(tmp_path / "photos" / "gate" / "c.png")
    return "photos"


def test_table(read):
    status, (header, row), errors = read(CAR, "--region", "fr")
    assert (status, errors) == (0, [])
    assert header.split() == ["source", "plate", "confidence", "box"]
    assert "PW-482-KT" in row


def test_json_keeps_order_and_goes_on_after_a_bad_file(read, photos):
    status, lines, errors = read(photos, "--json", "-", input=CAR.read_bytes())
    good, bad, blank, piped = map(json.loads, lines)
    assert status == 1
    assert good["source"] == "photos/a.jpg"
    assert good["plates"][0]["text"] == TEXT
    assert overlap(good["plates"][0]["box"]) > 0.8
    assert bad == {"source": "photos/b.jpg", "error": "photos/b.jpg: the JPEG is truncated or damaged"}
    assert errors == [f"platewise: {bad['error']}"]
    assert blank == {"source": "photos/gate/c.png", "plates": []}
    assert piped == good | {"source": "-"}


def test_csv_cells_stay_text(read, tmp_path):
    shutil.copy(CAR, tmp_path / '=HYPERLINK("x"),1.jpg')
    _, lines, _ = read('=HYPERLINK("x"),1.jpg', "missing.jpg", "--csv")
    good, bad = csv.DictReader(lines)
    assert (good["source"], good["text"], good["error"]) == ('\'=HYPERLINK("x"),1.jpg', TEXT, "")
    assert "No such file" in bad["error"]


def test_names_in_any_encoding(read, tmp_path):
    names = ["京.jpg", os.fsdecode(b"caf\xe9.jpg")]
    for name in names:
        shutil.copy(CAR, tmp_path / name)
    status, lines, _ = read(*names, "--json", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (status, [json.loads(line)["source"] for line in lines]) == (0, names)


def test_crops_and_no_read(read, tmp_path):
    PIL.Image.fromarray(plate()).save(tmp_path / "plate.png")
    assert json.loads(read("plate.png", "--crops", "--json")[1][0])["plates"][0]["text"] == TEXT
    assert json.loads(read(CAR, "--no-read", "--json")[1][0])["plates"][0]["text"] == ""


def test_draw(read, photos, tmp_path):
    read(photos, "--draw", "drawn")
    assert sorted(path.name for path in (tmp_path / "drawn").rglob("*.*")) == ["a.jpg", "c.png"]
    rows, columns = np.nonzero(np.abs(load_rgb(tmp_path / "drawn" / "a.jpg").astype(int) - car()).max(2) > 80)
    assert rows.min() < BOX[1] - 15  # the caption
    assert np.allclose([columns.min(), columns.max(), rows.max()], [BOX[0], BOX[2], BOX[3]], atol=8)


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ([CAR, "--region", "germny"], 2, "did you mean de"),
        ([CAR, "--reader", "nowhere"], 1, "nowhere: no such model folder"),
        ([CAR, "--draw", CAR.parent], 2, "would overwrite"),
        (["."], 1, "no pictures"),
    ],
)
def test_one_clear_message(read, words, status, cause):
    found, lines, [message] = read(*words)
    assert (found, lines) == (status, [])
    assert cause in message


def test_a_terminal_gets_a_progress_bar():
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    script = (
        "import time; from platewise.cli.progress import progress; [time.sleep(.4) for _ in progress(range(4), 4, 'x')]"
    )
    subprocess.run([sys.executable, "-c", script], stderr=terminal, check=True)
    assert b"/4 [" in os.read(screen, 10_000)


def test_reading_loads_nothing_heavy_and_leaves_no_telemetry(tmp_path):
    script = f"import sys, platewise; platewise.read({str(CAR)!r}); print(*sys.modules)"
    bare = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    modules = subprocess.run(
        [sys.executable, "-c", script], env=bare, capture_output=True, text=True, check=True
    ).stdout
    assert {"torch", "av", "huggingface_hub", "tqdm"}.isdisjoint(modules.split())
    assert list(tmp_path.iterdir()) == []  # ONNX Runtime's telemetry would keep a device id there
