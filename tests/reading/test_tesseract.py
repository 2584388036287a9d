import re
import shutil
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest

from platewise import Pipeline
from platewise.datasets.synth import PlateGenerator, paste
from platewise.errors import ModelError
from platewise.imaging.geometry import box_to_quad
from platewise.imaging.picture import Picture
from platewise.reading.tesseract import TesseractReader
from platewise.results.plate import SURE_CONFIDENCE
from platewise.text.alphabet import BANGLA_DIGITS
from tests.sample import CAR, TEXT

needs_tesseract = pytest.mark.skipif(not shutil.which("tesseract"), reason="needs the tesseract program")


def whole(rgb):
    return Picture(rgb), box_to_quad([0, 0, rgb.shape[1], rgb.shape[0]])


def printed(*rows):
    rgb = np.full((20 + 50 * len(rows), 260, 3), 230, np.uint8)
    for index, row in enumerate(rows):
        cv2.putText(rgb, row, (20, 52 + 50 * index), cv2.FONT_HERSHEY_SIMPLEX, 1.4, (20, 20, 20), 3, cv2.LINE_AA)
    return rgb


@pytest.fixture
def data_folder(tmp_path, monkeypatch):
    """Tesseract's language data, with English alone."""
    listing = subprocess.run(["tesseract", "--list-langs"], capture_output=True, text=True, check=True).stdout
    (tmp_path / "eng.traineddata").symlink_to(Path(re.search('"(.*)"', listing)[1], "eng.traineddata"))
    monkeypatch.setenv("TESSDATA_PREFIX", str(tmp_path))
    return tmp_path


@needs_tesseract
def test_it_is_chosen_by_name_and_reads_a_photo_without_being_sure():
    [plate] = Pipeline(reader="tesseract").read(CAR)
    assert plate.text == TEXT
    assert plate.confidence < SURE_CONFIDENCE


@needs_tesseract
def test_a_batch_reads_as_its_plates_do_alone():
    reader = TesseractReader()
    plates = [whole(rgb) for rgb in (printed("KA-4827"), printed(""), ~printed("HX 36", "2945"))]
    readings = reader.read(plates)
    assert [[one.rows for one in each.hypotheses] for each in readings] == [[("KA4827",)], [], [("HX36", "2945")]]
    assert reader.read(plates[2:]) == readings[2:]
    assert reader.read([]) == []


@needs_tesseract
def test_bangla_plates_are_read_in_bangla():
    generator, rng = PlateGenerator(["bd"]), np.random.default_rng(0)
    plates = [plate for plate in (generator.draw(rng) for _ in range(12)) if plate.text[-1] in BANGLA_DIGITS]
    crops = [paste(plate, box_to_quad([0, 0, 200, 100]), np.zeros((100, 200, 3), np.uint8)) for plate in plates]
    readings = TesseractReader().read([whole(crop) for crop in crops])
    texts = [reading.hypotheses[0].text if reading.hypotheses else "" for reading in readings]
    assert any(text.endswith(plate.text[-4:]) for text, plate in zip(texts, plates, strict=True))
    assert not [text for text in texts if re.search("[A-Z0-9]", text) and not text.isascii()]


def test_a_missing_program_is_named_with_its_packages(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ModelError, match=r"not installed.*apt install tesseract-ocr tesseract-ocr-ben"):
        Pipeline(reader="tesseract")


@needs_tesseract
def test_a_missing_language_is_named(data_folder):
    with pytest.raises(ModelError, match="language data for ben is missing"):
        TesseractReader()


@needs_tesseract
def test_damaged_language_data_gives_the_programs_own_cause(data_folder):
    (data_folder / "ben.traineddata").write_bytes(b"")
    with pytest.raises(ModelError, match=r"failed with status.*Failed loading language 'ben'"):
        TesseractReader().read([whole(printed(""))])
