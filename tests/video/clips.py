"""Drawn clips: the car of examples/car.jpg, with any plate, driving over an empty road."""

from fractions import Fraction
from functools import cache
from pathlib import Path

import av
import cv2
import numpy as np

from platewise.imaging.decoding import load_rgb
from platewise.imaging.warping import shrink
from platewise.text.glyphs import render_text

SIZE = 640, 360
_CAR = np.s_[125:535, 208:752]
_LETTERING = np.s_[359:399, 399:577]
_PLATE_CENTRE = np.array([480 - 208, 379 - 125])
_PLATE_SIZE = np.array([205, 50])


@cache
def _car(text, smear):
    picture = load_rgb(Path(__file__).parents[2] / "examples" / "car.jpg").copy()
    ink = cv2.resize(render_text(text, 64), picture[_LETTERING].shape[1::-1], interpolation=cv2.INTER_AREA)
    lettering = (238 - 0.85 * ink).astype(np.uint8)
    picture[_LETTERING] = (cv2.blur(lettering, (smear, smear)) if smear else lettering)[..., None]
    return picture[_CAR]


def road(size=SIZE):
    shade = np.linspace(150, 80, size[1]).astype(np.uint8)
    return np.ascontiguousarray(np.broadcast_to(shade[:, None, None], (size[1], size[0], 3)))


def put_car(picture, text, x, y=220, width=90, smear=0):
    """Draw a car whose plate is `width` pixels wide and centred on x, y."""
    scale = width / _PLATE_SIZE[0]
    car = shrink(_car(text, smear), scale)
    left, top = np.rint([x, y] - _PLATE_CENTRE * scale).astype(int)
    visible = car[max(-top, 0) : max(picture.shape[0] - top, 0), max(-left, 0) : max(picture.shape[1] - left, 0)]
    picture[max(top, 0) :, max(left, 0) :][: visible.shape[0], : visible.shape[1]] = visible
    return picture


def plate_box(x, y=220, width=90):
    half = _PLATE_SIZE * width / _PLATE_SIZE[0] / 2
    return np.array([x - half[0], y - half[1], x + half[0], y + half[1]])


def driving(*cars):
    """A scene, which turns seconds into a picture. Each car is its text and its way, as {seconds: x}."""

    def scene(seconds):
        picture = road()
        for text, way in cars:
            if min(way) <= seconds <= max(way):
                put_car(picture, text, np.interp(seconds, list(way), list(way.values())))
        return picture

    return scene


def at_rate(seconds, rate=10):
    return np.arange(round(seconds * rate)) / rate


def write_clip(path, scene, times, *, turns=0, sound=False, options=None, metadata=None, codec="libx264"):
    """`turns` stores the picture turned, with the rotation that makes it upright, as phones do."""
    with av.open(str(path), "w", options=options) as container:
        container.metadata.update(metadata or {})
        settings = {"preset": "ultrafast", "crf": "20", "g": "10", "threads": "1"} if codec == "libx264" else {}
        stream = container.add_stream(codec, 10, settings, time_base=Fraction(1, 1000))
        stream.codec_context.height, stream.codec_context.width = np.rot90(scene(times[0]), -turns).shape[:2]
        if turns:
            stream.set_display_rotation(90 * turns)
        if sound:
            _add_tone(container, times[-1], sound if isinstance(sound, str) else "aac")
        for seconds in times:
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(np.rot90(scene(seconds), -turns)), "rgb24")
            frame.pts, frame.time_base = round(seconds * 1000), Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def _add_tone(container, seconds, codec):
    rate = 16000
    stream = container.add_stream(codec, rate, layout="mono")
    samples = np.sin(np.arange(round(seconds * rate)) * 2 * np.pi * 440 / rate).astype(np.float32)[None] / 2
    frame = av.AudioFrame.from_ndarray(samples, "flt", "mono")
    frame.rate, frame.pts = rate, 0
    container.mux(stream.encode(frame) + stream.encode())


def read_clip(path):
    """The times and pictures, as stored."""
    with av.open(str(path)) as container:
        frames = list(container.decode(video=0))
        return [frame.time for frame in frames], [frame.to_ndarray(format="rgb24") for frame in frames]
