import pytest

from platewise.datasets.loading import scan_dataset
from tests.datasets.examples import write


@pytest.fixture
def scan(tmp_path, monkeypatch):
    """Write these files to the working folder, and read them as a data set."""
    monkeypatch.chdir(tmp_path)
    return lambda files, path=".", **options: scan_dataset(write(tmp_path, files) / path, **options)
