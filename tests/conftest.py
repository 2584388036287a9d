from pathlib import Path
from zipfile import ZipFile

import pytest
from hypothesis import settings

import platewise

settings.register_profile("seeded", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def own_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


@pytest.fixture(scope="session")
def shared():
    """The folder of photos and videos that are not ours to publish."""
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the evaluation data in ../shared")
    return folder


@pytest.fixture(scope="session")
def dev_scenes(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dev-scenes")
    with ZipFile(shared / "data" / "dev-scenes.zip") as archive:
        archive.extractall(folder)
    return folder


@pytest.fixture(scope="session")
def pipeline():
    return platewise.Pipeline()
