import pytest
from PIL import ImageFont

from platewise.datasets.synth import PlateGenerator


@pytest.fixture(scope="session")
def world():
    return PlateGenerator()


@pytest.fixture
def font_folder(tmp_path):
    """Holds the font that comes with Pillow."""
    folder = tmp_path / "fonts"
    folder.mkdir()
    (folder / "Aileron.TTF").write_bytes(ImageFont.load_default(20).font_bytes)
    return folder
