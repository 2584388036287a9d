"""Reading a video file from start to end."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Self

import av
from av.container import InputContainer

from platewise.errors import VideoError
from platewise.video.addresses import Address
from platewise.video.frames import Frame, quarter_turns

TIMEOUT_SECONDS = 5.0
"""A source that sends nothing for this long has dropped."""
_MOST_PIXELS = 8192 * 8192
USUAL_RATE = 25
_MISSING_SECONDS = 0.5  # headers round the length, and some count the last frame's duration twice
_EARLIEST_YEAR = 2000  # cameras without a clock write 1904 or 1970


def open_container(address: Address) -> InputContainer:
    """Raise a VideoError with the bare cause: FFmpeg's own errors hold the URL, and so the password."""
    timeout = (2 * TIMEOUT_SECONDS, TIMEOUT_SECONDS) if address.is_live else None
    options = address.options | {"max_pixels": str(_MOST_PIXELS)}
    source = address.copy or address.target
    try:
        container = av.open(source, "r", address.format, options, timeout=timeout)
    except av.FFmpegError as error:
        problem = cause(error)
    else:
        stream = container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.codec_context is None or container.format.name == "tty":
            problem = "it holds no video that can be decoded"
        elif stream.codec_context.width * stream.codec_context.height > _MOST_PIXELS:
            problem = f"its frames have more than {_MOST_PIXELS:,} pixels"
        else:
            return container
        container.close()
    raise VideoError(problem)


def video_stream(container: InputContainer) -> av.VideoStream:
    stream = container.streams.best("video")
    assert isinstance(stream, av.VideoStream)  # `open_container` has seen to it
    return stream


def cause(error: av.FFmpegError) -> str:
    if isinstance(error, av.error.ExitError):
        return "it does not answer"
    if isinstance(error, av.error.InvalidDataError | av.error.EOFError):
        return "it is not a video, or is damaged or cut off"
    return str(error.strerror)


class Recording:
    """Iterate over it for the frames. A damaged file gives all that it has, and then raises a VideoError."""

    def __init__(self, address: Address, container: InputContainer | None = None, threads: int = 1) -> None:
        self.name = address.shown
        try:
            self.container = container or open_container(address)
        except VideoError as error:
            raise VideoError(f"{self.name}: {error}") from None
        self.stream = video_stream(self.container)
        self.stream.codec_context.thread_type, self.stream.codec_context.thread_count = "AUTO", threads
        self.rate = float(self.stream.guessed_rate or self.stream.average_rate or USUAL_RATE)
        self.duration_seconds = (self.container.duration or 0) / av.time_base
        self.start = self._start(address)
        self.first_stamp = 0.0
        """The first frame's time on the file's own clock, once it has been decoded."""
        self._damage: float | None = None
        self._seconds = self._reached = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.container.close()

    def __iter__(self) -> Iterator[Frame]:
        return self.frames()

    def frames(self, on_other_packet: Callable[["av.Packet[Any]"], None] | None = None) -> Iterator[Frame]:
        """`on_other_packet` gets the packets of the other streams, such as sound."""
        shift, turns = None, 0
        for decoded in self._decode(on_other_packet):
            stamp = decoded.time if decoded.pts is not None else None
            if shift is None:
                shift = self.first_stamp = stamp or 0.0
                turns = quarter_turns(decoded)
            elif stamp is not None and stamp - shift > self._seconds:
                self._seconds = stamp - shift
            else:  # a bare stream has no times, and those of files that were joined start again
                self._seconds += 1 / self.rate
                shift = (stamp or 0.0) - self._seconds
            yield Frame(decoded, self._seconds, self.start + timedelta(seconds=self._seconds), turns)
        if shift is None:
            raise VideoError(f"{self.name}: it holds no frame that can be decoded")
        if self._reached < self.duration_seconds - _MISSING_SECONDS - 1 / self.rate:
            raise VideoError(f"{self.name}: it is cut off after {self._seconds:.1f} of {self.duration_seconds:.1f} s")
        if self._damage is not None:
            raise VideoError(f"{self.name}: it is damaged or cut off at {self._damage:.1f} s")

    def _decode(self, on_other_packet: Callable[["av.Packet[Any]"], None] | None) -> Iterator[av.VideoFrame]:
        has_begun = False  # a recording may start between key frames, which is no damage
        try:
            for packet in self.container.demux():
                self._note_progress(packet)
                if packet.stream_index != self.stream.index:
                    if on_other_packet and packet.size:
                        on_other_packet(packet)
                    continue
                # In a transport stream, the flag also marks each place where two recordings were joined.
                is_damaged = packet.is_corrupt and self.container.format.name != "mpegts"
                try:
                    frames = self.stream.decode(packet)
                except av.FFmpegError:
                    frames, is_damaged = [], True
                if has_begun and is_damaged and self._damage is None:
                    self._damage = self._seconds
                has_begun = has_begun or bool(frames)
                yield from frames
        except av.FFmpegError:
            self._damage = self._seconds
            with suppress(av.FFmpegError):
                yield from self.stream.decode(None)

    def _note_progress(self, packet: "av.Packet[Any]") -> None:
        stamp = packet.dts if packet.pts is None else packet.pts
        if stamp is not None and packet.time_base:
            # Some formats count their length from zero, and others from their first packet.
            start = min(self.container.start_time or 0, 0) / av.time_base
            self._reached = max(self._reached, float((stamp + (packet.duration or 0)) * packet.time_base) - start)

    def _start(self, address: Address) -> datetime:
        """When the first frame was taken: as the file says, or else its length before it was last written."""
        with suppress(ValueError):
            created = datetime.fromisoformat(self.container.metadata.get("creation_time", ""))
            if created.year >= _EARLIEST_YEAR:
                return created.astimezone()
        if address.is_live:
            return datetime.now(UTC).astimezone()
        with suppress(OSError):
            file = Path(address.target.removeprefix("file:"))
            written = address.written or datetime.fromtimestamp(file.stat().st_mtime, UTC)
            return (written - timedelta(seconds=self.duration_seconds)).astimezone()
        return datetime.now(UTC).astimezone()
