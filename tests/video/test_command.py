import json
import shutil
import sys
from datetime import datetime

import pytest

from platewise.cli import main
from platewise.imaging.decoding import load_rgb


def test_plain_lines(one_car, capsys):
    assert main(["watch", str(one_car), "--name", "gate"]) == 0

    when, text, confidence, source = capsys.readouterr().out.split()
    assert (when[:8], text, source) == ("0:00:00.", "KT482AB", "gate")
    assert float(confidence) > 0.9


@pytest.mark.parametrize(("flags", "types"), [([], ["seen"]), (["--ended"], ["seen", "ended"])])
def test_json_has_the_end_only_on_request(one_car, capsys, flags, types):
    assert main(["watch", str(one_car), "--json", *flags]) == 0

    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [line["type"] for line in lines] == types
    assert datetime.fromisoformat(lines[0]["first_time"]).tzinfo


def test_the_log_gets_the_end_and_the_watch_list_marks(one_car, tmp_path, capsys):
    (tmp_path / "list.txt").write_text("kt-482 ab\n")
    log = str(tmp_path / "events.db")

    assert main(["watch", str(one_car), "--log", log, "--watchlist", str(tmp_path / "list.txt")]) == 0
    assert "on the watch list" in capsys.readouterr().out
    assert main(["events", "--log", log, "--json"]) == 0
    assert '"right"' in capsys.readouterr().out


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_file_name_that_is_no_text_is_logged(one_car, tmp_path, capsys):
    clip = shutil.copy(one_car, tmp_path / "caf\udce9\n.mp4")

    assert main(["watch", str(clip), "--json", "--log", str(tmp_path / "events.db")]) == 0
    assert json.loads(capsys.readouterr().out)["source"].endswith("caf??.mp4")


def test_a_bad_source_fails_the_run_but_not_the_others(one_car, capsys):
    assert main(["watch", "missing.mp4", str(one_car)]) == 1

    out, err = capsys.readouterr()
    assert "KT482AB" in out
    assert err == "platewise: missing.mp4: No such file or directory\n"


@pytest.mark.parametrize(
    "words", [["--zone", "1,2"], ["--rate", "0"], ["--cooldown", "-1"], ["--draw", "x.txt"], ["--snapshot", "x.mp4"]]
)
def test_bad_options(one_car, capsys, words):
    assert main(["watch", str(one_car), *words]) == 2
    assert len(capsys.readouterr().err.splitlines()) == 1


def test_the_snapshot_dims_what_is_outside_the_zone(mjpeg, tmp_path, capsys):
    assert main(["watch", mjpeg.url, "--zone", "0,0,50%,100%", "--snapshot", str(tmp_path / "zone.png")]) == 0

    picture = load_rgb(tmp_path / "zone.png").astype(int)
    assert picture[75, 575, 0] == pytest.approx(picture[75, 75, 0] / 2, abs=2)
    assert "s3cret" not in capsys.readouterr().out
