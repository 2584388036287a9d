"""Writing upright RGB frames to a video file, each at its own time."""

from fractions import Fraction
from pathlib import Path
from typing import Any, Self

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from platewise.errors import OptionError, VideoError
from platewise.imaging.geometry import Image
from platewise.video.frames import Frame

FORMATS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska", ".ts": "mpegts", ".webm": "webm"}
_TIME_BASE = Fraction(1, 90_000)
_BT709 = 1  # FFmpeg's number for the colour matrix


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise OptionError(f"{path}: a video's name must end in one of {', '.join(FORMATS)}")


def is_same_file(a: Path, b: Path) -> bool:
    try:
        return a.samefile(b)
    except OSError:  # one of them is not there yet
        return a.resolve() == b.resolve()


class VideoWriter:
    """H.264, or VP9 in WebM. `quality` is the encoder's constant rate factor: lower is better and larger."""

    def __init__(self, path: Path, rate: float, quality: int = 23, pixel_aspect: av.AVRational | None = None) -> None:
        check_suffix(path)
        self._path, self._pixel_aspect = path, pixel_aspect
        try:
            path.write_bytes(b"")  # FFmpeg would find out only at the first frame that it cannot write there
        except OSError as error:
            raise VideoError(f"{path}: cannot be written ({error.strerror})") from None
        self.container = av.open(f"file:{path}", "w", FORMATS[path.suffix.lower()])
        is_webm = path.suffix.lower() == ".webm"
        speed = {"deadline": "realtime", "cpu-used": "8", "b": "0"} if is_webm else {"preset": "superfast"}
        self._stream = self.container.add_stream(
            "libvpx-vp9" if is_webm else "libx264",
            Fraction(rate).limit_denominator(1001),
            speed | {"crf": str(quality)},
            time_base=_TIME_BASE,
        )
        self._converter = VideoReformatter()
        self._last_stamp = -1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def write(self, rgb: Image, frame: Frame) -> None:
        """`frame` gives the time and the colours' meaning."""
        if rgb.shape[0] % 2 or rgb.shape[1] % 2:  # players need even sides
            rgb = np.pad(rgb, ((0, rgb.shape[0] % 2), (0, rgb.shape[1] % 2), (0, 0)), "edge")
        encoder = self._stream.codec_context
        if self.is_empty:
            encoder.height, encoder.width = rgb.shape[:2]
            encoder.pix_fmt, encoder.thread_type = "yuv420p", "AUTO"
            encoder.colorspace, encoder.color_range = _BT709, ColorRange.MPEG
            encoder.color_trc, encoder.color_primaries = frame.decoded.color_trc, frame.decoded.color_primaries
            if aspect := self._pixel_aspect:
                encoder.sample_aspect_ratio = 1 / aspect if frame.quarter_turns % 2 else aspect
        picture = self._converter.reformat(
            av.VideoFrame.from_numpy_buffer(rgb, "rgb24"),
            encoder.width,
            encoder.height,
            "yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
        )
        self._last_stamp = max(round(frame.seconds / _TIME_BASE), self._last_stamp + 1)
        picture.pts, picture.time_base = self._last_stamp, _TIME_BASE
        self._encode(picture)

    @property
    def is_empty(self) -> bool:
        return self._last_stamp < 0

    def mux(self, packets: "list[av.Packet[Any]]") -> None:
        try:
            self.container.mux(packets)
        except av.FFmpegError as error:
            raise VideoError(f"{self._path}: cannot be written ({error.strerror})") from None

    def close(self) -> None:
        try:
            if not self.is_empty:
                self._encode(None)
        finally:
            self.container.close()
        if self.is_empty:
            self._path.unlink(missing_ok=True)

    def _encode(self, picture: av.VideoFrame | None) -> None:
        self.mux(self._stream.encode(picture))
