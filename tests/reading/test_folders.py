import json
import shutil

import huggingface_hub.constants
import pytest

from platewise import ModelError, Pipeline
from platewise.reading.folders import SHIPPED, find_model
from tests.sample import CAR, TEXT


@pytest.fixture
def reader(tmp_path):
    return shutil.copytree(SHIPPED / "reader", tmp_path / "reader")


def change(folder, **fields):
    path = folder / "model.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | fields))


def test_a_folder_brings_its_own_alphabet(reader):
    alphabet = json.loads((reader / "model.json").read_bytes())["alphabet"]
    change(reader, alphabet=[token.replace("P", "Π") for token in alphabet])
    assert Pipeline(reader=str(reader)).read(CAR)[0].text == TEXT.replace("P", "Π")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"format": 2}, "newer platewise"),
        ({"role": "detector"}, "is a detector, not a reader"),
        ({"kind": "magic"}, "kind 'magic'"),
        ({"alphabet": ["A"]}, "does not fit model.json"),
        ({"input_size": 128}, "not a model description"),
        ({"colour": "red"}, "not a model description"),
    ],
)
def test_a_wrong_description_is_explained(reader, fields, cause):
    change(reader, **fields)
    with pytest.raises(ModelError, match=cause):
        Pipeline(reader=reader)


@pytest.mark.parametrize("name", ["model.json", "model.onnx"])
def test_a_damaged_file_is_named(reader, name):
    (reader / name).write_text("junk")
    with pytest.raises(ModelError, match=name):
        Pipeline(reader=reader)


def test_a_package_can_register_a_kind(reader, tmp_path, monkeypatch):
    (tmp_path / "echo_plugin.py").write_text("def load(folder, threads):\n    return f'{folder.name} on {threads}'\n")
    (tmp_path / "echo-1.dist-info").mkdir()
    (tmp_path / "echo-1.dist-info" / "METADATA").write_text("Name: echo\nVersion: 1\n")
    (tmp_path / "echo-1.dist-info" / "entry_points.txt").write_text("[platewise.models]\necho = echo_plugin:load\n")
    monkeypatch.syspath_prepend(tmp_path)
    change(reader, kind="echo")
    assert Pipeline(reader=reader, threads=1).reader == "reader on 1"


def test_a_hub_id_loads_from_the_hubs_cache(reader, tmp_path, monkeypatch):
    commit, repository = "0" * 40, tmp_path / "hub" / "models--someone--plates"
    shutil.copytree(reader, repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    assert Pipeline(reader="someone/plates").read(CAR)[0].text == TEXT
    with pytest.raises(ModelError, match="someone/else: neither a model folder nor"):
        Pipeline(reader="someone/else")


def test_only_a_slow_download_shows_a_bar(monkeypatch, capsys):
    def fetch(repo, tqdm_class, **_):
        with tqdm_class(total=1) as bar:
            bar.start_t -= 5 * repo.endswith("slow")
            bar.set_description(repo)
        return SHIPPED

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *_, **__: None)
    monkeypatch.setattr(huggingface_hub, "snapshot_download", fetch)
    find_model("someone/cached")
    assert not capsys.readouterr().err
    find_model("someone/slow")
    assert "someone/slow" in capsys.readouterr().err


def test_a_mistyped_folder_is_not_sent_to_the_hub(tmp_path, monkeypatch):
    (tmp_path / "runs").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(ModelError, match="no such model folder"):
        Pipeline(reader="runs/raeder")
