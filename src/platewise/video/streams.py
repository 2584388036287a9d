"""Reading a live source: reconnecting when it drops, and dropping frames when the machine cannot keep up."""

import random
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import av
from av.container import InputContainer

from platewise.errors import VideoError
from platewise.results import SourceStatus
from platewise.video.addresses import Address
from platewise.video.frames import Frame
from platewise.video.recordings import TIMEOUT_SECONDS, USUAL_RATE, Recording, cause, open_container, video_stream
from platewise.video.threads import VideoThread

_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 0.5, 30.0
_STEADY_SECONDS = 10.0  # a connection that lasts this long resets the back-off
_LATE_SECONDS = 0.3
_SKIP_SECONDS = 1.0  # a backlog this old is dropped when a key frame comes
_MOST_DELAY_SECONDS = 3.0  # and one this old at once, although nothing can be decoded until a key frame
_LONGEST_KEY_FRAME_WAIT_SECONDS = 10.0  # some encoders refresh the picture bit by bit, and never send one
_MOST_WAITING = 2000  # packets, for a source that sends faster than it plays
_POLL_SECONDS, _PARTING_SECONDS = 0.1, 0.5
_UNTIMED_FORMATS = {"mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc"}  # FFmpeg makes up 25 frames a second for these


@dataclass(frozen=True, slots=True)
class _Arrival:
    packet: "av.Packet[Any]"
    decoder: av.VideoCodecContext
    is_timed: bool
    clock: float


class Stream:
    """Iterate over it for frames and for news of the connection, until `stop` is set.

    One thread does nothing but receive, so that a backlog builds up here, where its age is known, not in a socket.
    """

    def __init__(self, address: Address, name: str, stop: threading.Event) -> None:
        self.rate = USUAL_RATE
        """A hint for encoders: frames carry their own times."""
        self.dropped = 0
        """Frames that were never decoded."""
        self._address, self._name, self._stop = address, name, stop
        self._waiting: deque[_Arrival | SourceStatus | Recording | Exception] = deque()
        self._changed, self._unwanted = threading.Condition(), threading.Event()
        self._blind_until = 0.0
        self._seconds = 0.0
        self._previous: tuple[_Arrival, float | None] | None = None

    def __iter__(self) -> Generator[Frame | SourceStatus, None, None]:
        receiver = VideoThread(self._receive, self._unwanted.set, "platewise-receiver")
        receiver.start()
        try:
            yield from self._received()
        finally:
            self._unwanted.set()
            # Nothing can interrupt FFmpeg while it waits for a silent camera, and the last events should not wait too.
            receiver.join(_PARTING_SECONDS)

    def _received(self) -> Iterator[Frame | SourceStatus]:
        is_up = None
        while not self._stop.is_set():
            with self._changed:
                if not self._changed.wait_for(lambda: self._waiting, _POLL_SECONDS):
                    continue
                item = self._waiting.popleft()
            if isinstance(item, Exception):
                raise item
            if isinstance(item, Recording):
                with item:
                    yield from item
                return
            if isinstance(item, SourceStatus):
                if is_up is not False:
                    yield item
                is_up = False
                continue
            for frame in self._decode(item):
                if not is_up:
                    yield SourceStatus("source_up", self._name)
                is_up = True
                yield frame

    def _decode(self, arrival: _Arrival) -> Iterator[Frame]:
        try:
            frames = arrival.decoder.decode(arrival.packet)
        except av.FFmpegError:  # the picture heals at the next key frame
            self.dropped += 1
            return
        for decoded in frames:
            self._advance(arrival, decoded.time if arrival.is_timed and decoded.pts is not None else None)
            age = time.monotonic() - arrival.clock
            taken = (datetime.now(UTC) - timedelta(seconds=age)).astimezone()
            yield Frame(decoded, self._seconds, taken, is_live=True, is_late=age > _LATE_SECONDS)

    def _advance(self, arrival: _Arrival, stamp: float | None) -> None:
        """Keep time by the camera's stamps, which the network cannot bunch up, unless they are missing or jump."""
        if self._previous:
            before, stamp_before = self._previous
            step = arrival.clock - before.clock
            is_comparable = before.decoder is arrival.decoder
            if is_comparable and stamp is not None and stamp_before is not None:
                step = stamp - stamp_before if 0 < stamp - stamp_before < step + TIMEOUT_SECONDS else step
            self._seconds += max(step, 0.001)
        self._previous = arrival, stamp

    def _receive(self) -> None:
        try:
            self._stay_connected()
        except Exception as error:  # or else the source would fall silent without a word
            self._put(error)

    def _stay_connected(self) -> None:
        delay = _FIRST_RETRY_SECONDS
        while not self._unwanted.is_set():
            try:
                container = open_container(self._address)
            except VideoError as error:
                reason = str(error)
            else:
                if self._is_recording(container):
                    self._put(Recording(self._address, container))
                    return
                began = time.monotonic()
                reason = self._relay(container)
                if time.monotonic() - began > _STEADY_SECONDS:
                    delay = _FIRST_RETRY_SECONDS
            self._put(SourceStatus("source_down", self._name, reason))
            self._unwanted.wait(delay * random.uniform(0.8, 1))  # so that many cameras do not all retry at once
            delay = min(2 * delay, _LONGEST_RETRY_SECONDS)

    def _is_recording(self, container: InputContainer) -> bool:
        """A file on a web server has an end, and must not be played over and over."""
        if not self._address.target.startswith("http"):
            return False
        if container.format.name.endswith(("image2", "_pipe")) and container.size:
            container.close()
            raise VideoError(
                f"{self._address.shown}: it gives a single picture; name the camera's MJPEG or RTSP stream"
            )
        return bool(container.duration)

    def _relay(self, container: InputContainer) -> str:
        """Pass on packets until the connection ends, and say why it did."""
        try:
            with container:
                stream, is_timed = video_stream(container), container.format.name not in _UNTIMED_FORMATS
                decoder = stream.codec_context
                last_picture = time.monotonic()
                for packet in container.demux():
                    now = time.monotonic()
                    if packet.size and packet.stream_index == stream.index:
                        last_picture = now
                        self._put_packet(_Arrival(packet, decoder, is_timed, now))
                    if self._unwanted.is_set() or now - last_picture > 2 * TIMEOUT_SECONDS:
                        return "it sends no pictures"
        except av.FFmpegError as error:
            return cause(error)
        return "the stream ended"

    def _put_packet(self, arrival: _Arrival) -> None:
        with self._changed:
            is_key = arrival.packet.is_keyframe
            oldest = next((item.clock for item in self._waiting if isinstance(item, _Arrival)), arrival.clock)
            is_too_old = arrival.clock - oldest > (_SKIP_SECONDS if is_key else _MOST_DELAY_SECONDS)
            if is_too_old or len(self._waiting) > _MOST_WAITING:
                news = [item for item in self._waiting if not isinstance(item, _Arrival)]
                self.dropped += len(self._waiting) - len(news)
                self._waiting, self._blind_until = deque(news), arrival.clock + _LONGEST_KEY_FRAME_WAIT_SECONDS
            if is_key or arrival.clock > self._blind_until:
                self._blind_until = 0.0
                self._put(arrival)
            else:
                self.dropped += 1

    def _put(self, item: _Arrival | SourceStatus | Recording | Exception) -> None:
        with self._changed:
            self._waiting.append(item)
            self._changed.notify()
