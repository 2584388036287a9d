import io
import struct
import zlib

import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest
from hypothesis import given
from hypothesis import strategies as st

from platewise import ImageError
from platewise.imaging.decoding import load_picture, load_rgb
from platewise.imaging.plain_formats import SMALL_FILE_BYTES
from tests.sample import car

SMALL = car(0.125)


def encoded(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def difference(a, b):
    assert a.shape == b.shape
    assert a.dtype == np.uint8
    return np.abs(a.astype(int) - b).mean()


@pytest.mark.parametrize(
    ("format", "mode", "options"),
    [
        ("JPEG", "RGB", {}),
        ("JPEG", "RGB", {"progressive": True}),
        ("JPEG", "CMYK", {}),
        ("PNG", "RGB", {}),
        ("PNG", "RGBA", {}),
        ("PNG", "P", {}),
        ("WEBP", "RGB", {}),
        ("TIFF", "RGB", {"compression": "tiff_lzw"}),
        ("BMP", "RGB", {}),
        ("AVIF", "RGB", {}),
    ],
)
def test_formats_are_known_by_content_not_by_name(tmp_path, format, mode, options):
    image = PIL.Image.fromarray(SMALL)
    path = tmp_path / "picture.GIF"
    path.write_bytes(encoded(image.quantize() if mode == "P" else image.convert(mode), format, **options))
    assert difference(load_rgb(path), SMALL) < 6


def test_heic():
    assert difference(load_rgb(__file__.replace("test_decoding.py", "car.heic")), SMALL) < 6


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation(format, orientation):
    stored = PIL.Image.fromarray(SMALL)
    exif = stored.getexif()
    exif[0x0112] = orientation
    upright = np.asarray(PIL.ImageOps.exif_transpose(stored))
    picture = load_picture(encoded(stored, format, exif=exif))
    assert picture.size == upright.shape[1::-1]
    assert difference(picture.rgb, upright) < 6


@pytest.mark.parametrize("bits", [12, 16])
def test_deep_grey_is_scaled_not_clipped(bits):
    grey = SMALL[..., 1]
    deep = PIL.Image.fromarray(grey.astype(np.uint16) << (bits - 8))
    assert difference(load_rgb(encoded(deep, "PNG"))[..., 0], grey) < 1


def test_clear_pixels_are_white():
    assert (load_rgb(PIL.Image.new("RGBA", (4, 4), (0, 0, 0, 0))) == 255).all()


@pytest.mark.parametrize(
    ("array", "bgr"),
    [
        (SMALL[..., ::-1], True),
        (np.dstack([SMALL, SMALL[..., 0]]), False),
        (np.dstack([SMALL[..., ::-1], SMALL[..., 0]]), True),
        (SMALL / 255, False),
        (SMALL.astype(np.float32), False),
        (SMALL.astype(np.int64), False),
    ],
)
def test_arrays(array, bgr):
    assert difference(load_rgb(array, bgr=bgr), SMALL) == 0


def test_grey_array():
    assert difference(load_rgb(SMALL[..., 0]), SMALL[..., [0, 0, 0]]) == 0


@pytest.mark.parametrize("array", [SMALL.transpose(2, 0, 1), SMALL[None], SMALL[:0], np.array([["a"]])])
def test_arrays_of_other_shapes_are_refused(array):
    with pytest.raises(ImageError):
        load_rgb(array)


def png_chunk(kind, content):
    return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))


@pytest.mark.parametrize(("channels", "opacity"), [(3, 255), (4, 255), (4, 0)])
def test_a_large_png_is_decoded_exactly(channels, opacity):
    noise = np.random.default_rng(0).integers(0, 256, (211, 203, 4), np.uint8)
    noise[..., 3] = opacity
    data = encoded(PIL.Image.fromarray(noise[..., :channels]), "PNG")
    exif = PIL.Image.Exif()
    exif[0x0112] = 3
    late_tag = data[:-12] + png_chunk(b"eXIf", exif.tobytes()[6:]) + data[-12:]
    expected = noise[..., :3] if opacity else np.full_like(noise[..., :3], 255)

    assert len(data) > SMALL_FILE_BYTES
    assert np.array_equal(load_rgb(data), expected)
    assert np.array_equal(load_rgb(late_tag), expected[::-1, ::-1])
    for damaged in (data[:-400], data[:50_000] + bytes(2000) + data[52_000:]):
        with pytest.raises(ImageError):
            load_rgb(damaged)


def png_header(width, height):
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + b"\0\0\0\0IDAT"


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "empty"),
        (b"<html>not found</html>", "not a JPEG"),
        (encoded(PIL.Image.fromarray(SMALL), "JPEG")[:-400], "truncated"),
        (encoded(PIL.Image.fromarray(SMALL), "PNG")[:-400], "truncated"),
        (png_header(12_000, 11_000), "limit of 120 megapixels"),
        (png_header(90_000, 90_000), "limit of 120 megapixels"),
    ],
    ids=["missing", "empty", "html", "cut jpeg", "cut png", "large", "huge"],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, cause):
    path = tmp_path / "bad.jpg"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(ImageError, match=rf"bad\.jpg: .*{cause}"):
        load_rgb(path)


@pytest.mark.filterwarnings("ignore")
@given(st.sampled_from(["JPEG", "PNG", "WEBP", "TIFF", "BMP"]), st.integers(0, 700), st.binary(min_size=1, max_size=4))
def test_damage_gives_pixels_or_an_image_error(format, place, junk):
    data = encoded(PIL.Image.fromarray(SMALL), format)
    try:
        rgb = load_rgb(data[:place] + junk + data[place + len(junk) :])
    except ImageError:
        return
    assert rgb.shape[2] == 3


def test_a_webp_is_refused_by_its_header_or_if_cut_off():
    data = encoded(PIL.Image.fromarray(SMALL), "WEBP")
    with pytest.raises(ImageError, match="16383 x 12000 pixels is larger than the limit"):
        load_rgb(data[:26] + (16383).to_bytes(2, "little") + (12000).to_bytes(2, "little") + data[30:])
    with pytest.raises(ImageError, match="truncated"):
        load_rgb(data[: len(data) // 2])


def test_a_large_jpeg_is_decoded_no_finer_than_needed():
    picture = load_picture(encoded(PIL.Image.fromarray(SMALL).resize((4800, 3600)), "JPEG"))
    reduced, scale = picture.at_least(0.3)
    assert (reduced.shape, scale) == ((1800, 2400, 3), 0.5)
    assert difference(reduced, picture.rgb[::2, ::2]) < 2


def test_stray_bytes_between_the_parts_of_a_jpeg_do_no_harm():
    clean = encoded(PIL.Image.fromarray(SMALL), "JPEG")
    scan = clean.index(b"\xff\xda")

    assert np.array_equal(load_rgb(clean[:scan] + b"\0\0\0" + clean[scan:]), load_rgb(clean))
