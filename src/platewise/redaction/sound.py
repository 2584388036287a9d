"""Carrying a video's sound over to its redacted copy."""

from fractions import Fraction
from typing import Any, Literal

import av
from av.container import OutputContainer

from platewise.errors import VideoError
from platewise.video.recordings import Recording

_ENCODED_RATE = 48_000


class Soundtrack:
    """Copies each audio stream's packets, and encodes afresh only those that the new format cannot hold."""

    def __init__(self, recording: Recording, output: OutputContainer) -> None:
        self._recording = recording
        self._waiting: list[av.Packet[Any]] = []
        self._copies: dict[int, av.AudioStream] = {}
        self._encoders: dict[int, av.AudioStream] = {}
        self._reached: dict[int, int] = {}
        for stream in recording.container.streams.audio:
            if stream.codec_context is None:
                raise VideoError(f"{recording.name}: its sound is of an unknown kind, and would be lost")
            if stream.codec_context.codec.canonical_name in _copyable(output):
                self._copies[stream.index] = output.add_stream_from_template(stream)
            else:
                codec: Literal["libopus", "aac"] = "libopus" if output.format.name == "webm" else "aac"
                layout = "mono" if stream.codec_context.channels == 1 else "stereo"
                self._encoders[stream.index] = output.add_stream(codec, _ENCODED_RATE, layout=layout)

    def take(self, packet: "av.Packet[Any]") -> None:
        """Any packet of the recording. Those of other streams, which may hold positions, are left out."""
        if packet.stream_index in self._copies or packet.stream_index in self._encoders:
            self._waiting.append(packet)

    def packets(self, *, final: bool = False) -> "list[av.Packet[Any]]":
        """What has been taken so far, ready to write; once the recording has given its first frame."""
        ready: list[av.Packet[Any]] = []
        for packet in self._waiting:
            self._retime(packet)
            if packet.stream_index in self._copies:
                packet.stream = self._copies[packet.stream_index]
                ready.append(packet)
            else:
                ready += self._encode(packet)
        self._waiting = []
        for encoder in self._encoders.values() if final else ():
            ready += encoder.encode(None)
        return ready

    def _retime(self, packet: "av.Packet[Any]") -> None:
        """Count from the first frame, as the pictures do, and never go back."""
        index = packet.stream_index
        stamp = (packet.pts or 0) - round(Fraction(self._recording.first_stamp) / packet.time_base)
        if index in self._reached and (packet.pts is None or stamp < self._reached[index] - (packet.duration or 0) / 2):
            stamp = self._reached[index]
        packet.pts = packet.dts = stamp
        self._reached[index] = stamp + (packet.duration or 1)

    def _encode(self, packet: "av.Packet[Any]") -> "list[av.Packet[Any]]":
        try:
            frames = packet.decode()
        except av.FFmpegError:  # a damaged packet is a click, not a reason to stop
            return []
        return [encoded for frame in frames for encoded in self._encoders[packet.stream_index].encode(frame)]


def _copyable(output: OutputContainer) -> set[str]:
    """What players expect in each format, which is less than FFmpeg would write."""
    if output.format.name == "matroska":
        return output.supported_codecs
    return {"opus", "vorbis"} if output.format.name == "webm" else {"aac", "mp3", "ac3", "eac3"}
