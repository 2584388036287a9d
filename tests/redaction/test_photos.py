import io
import os
import shutil
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from PIL.ExifTags import GPS, IFD, Base

import platewise
from platewise.cli import main
from platewise.errors import DataError, ImageError, OptionError
from platewise.imaging.decoding import load_rgb
from platewise.redaction.batch import redact
from platewise.redaction.covering import GREY
from tests.video.clips import at_rate, driving, plate_box, put_car, road, write_clip

CAR = Path(__file__).parents[2] / "examples" / "car.jpg"
PLATE = np.s_[354:404, 378:583]


@pytest.fixture
def car(tmp_path):
    return Path(shutil.copy(CAR, tmp_path))


def test_the_plate_is_gone_and_the_rest_is_as_it_was(car, capsys):
    assert main(["redact", str(car)]) == 0

    copy = car.with_name("car-redacted.jpg")
    assert capsys.readouterr().out.startswith(f"{copy}  ")
    assert np.abs(load_rgb(copy)[PLATE].astype(int) - GREY).mean() < 3
    assert (np.abs(load_rgb(copy).astype(int) - load_rgb(car)).max(2) > 8).mean() < 0.04
    assert not any(plate.text for plate in platewise.read(copy))
    assert car.read_bytes() == CAR.read_bytes()


@pytest.mark.parametrize(("size", "width", "smear"), [((640, 360), 90, 19), ((1920, 1080), 30, 0)])
def test_unreadable_and_small_plates_are_covered_by_one_flat_colour(tmp_path, size, width, smear):
    PIL.Image.fromarray(put_car(road(size), "KT482AB", 320, width=width, smear=smear)).save(tmp_path / "a.png")

    [copy] = redact(tmp_path / "a.png")

    left, top, right, bottom = plate_box(320, width=width).round().astype(int)
    assert (load_rgb(copy)[top - 1 : bottom + 1, left - 1 : right + 1] == GREY).all()


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tiff", ".avif"])
def test_metadata_is_dropped_and_the_copy_is_upright(tmp_path, suffix):
    exif = PIL.Image.Exif()
    exif[Base.Orientation], exif[Base.ImageDescription] = 6, "at home"
    exif[IFD.GPSInfo] = {GPS.GPSMapDatum: "at home"}
    source = tmp_path / f"phone{suffix}"
    PIL.Image.open(CAR).rotate(90, expand=True).save(
        source, exif=exif.tobytes(), xmp=b"<x>at home</x>", comment="at home"
    )
    assert b"at home" in source.read_bytes()

    [copy] = redact(source)

    assert b"at home" not in copy.read_bytes()
    assert np.abs(load_rgb(copy)[PLATE].astype(int) - GREY).mean() < 3


def test_embedded_previews_are_dropped(tmp_path):
    photo, preview = PIL.Image.open(CAR), io.BytesIO()
    photo.resize((160, 120)).save(preview, "JPEG")
    exif = PIL.Image.Exif()
    exif[IFD.Exif] = {Base.MakerNote: preview.getvalue()}
    photo.save(tmp_path / "a.jpg", "MPO", save_all=True, append_images=[photo.resize((480, 320))], exif=exif)
    assert (tmp_path / "a.jpg").read_bytes().count(b"\xff\xd8\xff") >= 3

    assert redact(tmp_path / "a.jpg")[0].read_bytes().count(b"\xff\xd8\xff") == 1


def test_transparency_is_kept_but_hides_no_plate(tmp_path):
    photo = PIL.Image.open(CAR).convert("RGBA")
    photo.putalpha(0)
    photo.save(tmp_path / "a.png")

    pixels = np.asarray(PIL.Image.open(redact(tmp_path / "a.png")[0]))

    assert pixels[..., 3].max() == 0
    assert pixels[PLATE].std((0, 1)).max() == 0


def test_a_folder_is_mirrored_and_a_bad_file_costs_nothing_else(tmp_path, capsys):
    folder = tmp_path / "trip"
    (folder / "day 1").mkdir(parents=True)
    shutil.copy(CAR, folder / "day 1" / "A.JPG")
    PIL.Image.open(CAR).save(folder / "b.gif")
    write_clip(folder / "c.avi", driving(), at_rate(0.3), codec="mpeg4")
    (folder / "broken.jpg").write_bytes(CAR.read_bytes()[:3000])
    (folder / "notes.txt").write_text("PW482KT")

    for _ in range(2):  # the second run must not take the first one's copies for originals
        assert main(["redact", str(folder), "--out", str(folder / "public"), "--overwrite"]) == 1

    copies = {path.relative_to(folder / "public").as_posix() for path in (folder / "public").rglob("*.*")}
    assert copies == {"day 1/A.JPG", "b.gif.mp4", "c.avi.mp4"}
    assert capsys.readouterr().err.count("broken.jpg") == 2


def test_an_original_is_never_overwritten(car, tmp_path):
    (tmp_path / "symbolic.jpg").symlink_to(car)
    os.link(car, tmp_path / "hard.jpg")

    for out in (car, tmp_path, tmp_path / "symbolic.jpg", tmp_path / "hard.jpg"):
        with pytest.raises(DataError, match="original"):
            redact(car, out=out, overwrite=True)
    with pytest.raises(OptionError, match="original"):
        redact(tmp_path, out=tmp_path, overwrite=True)
    assert car.read_bytes() == CAR.read_bytes()


def test_other_files_are_replaced_only_on_request(car, tmp_path):
    (tmp_path / "other.jpg").write_text("precious")

    with pytest.raises(DataError, match="--overwrite"):
        redact(car, out=tmp_path / "other.jpg")
    assert (tmp_path / "other.jpg").read_text() == "precious"
    assert load_rgb(redact(car, out=tmp_path / "other.jpg", overwrite=True)[0]).shape == (640, 960, 3)


def test_two_files_of_one_name_do_not_share_a_copy(car, tmp_path):
    with pytest.raises(DataError, match="both"):
        redact(car, CAR, out=tmp_path / "out")


def test_an_animation_is_refused_rather_than_cut_to_one_frame(tmp_path):
    photo = PIL.Image.open(CAR)
    photo.save(tmp_path / "a.webp", save_all=True, append_images=[photo.rotate(5)])

    with pytest.raises(ImageError, match="several frames"):
        redact(tmp_path / "a.webp")
    assert [path.name for path in tmp_path.iterdir()] == ["a.webp"]
