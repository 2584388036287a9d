import pytest

pytest.importorskip("torch")
pytest.importorskip("peft")

from tests.sam.tiny import SIDE, draw_photos, save_tiny_sam, train
from tests.training.conftest import one_thread  # noqa: F401


@pytest.fixture(scope="session")
def base(tmp_path_factory):
    return save_tiny_sam(tmp_path_factory.mktemp("sam"))


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    return draw_photos(tmp_path_factory.mktemp("sam") / "photos")


@pytest.fixture(scope="session")
def adapted(base, photos, tmp_path_factory):
    """The folder of a first stage."""
    out = tmp_path_factory.mktemp("adapted")
    options = (
        f"--model samlp --input-size {SIDE} --optimiser adamw --learning-rate 0.01 --steps 60 --quiet --validation 0"
    )
    assert train(photos, out, options, "--base", base) == 0
    return out
