"""Redacting one video."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from platewise.errors import VideoError
from platewise.reading.pipeline import Pipeline
from platewise.reading.protocols import Detection
from platewise.reading.workers import map_in_order
from platewise.redaction.bridging import bridge
from platewise.redaction.covering import CORNERS, GREY, find_plates, with_margin
from platewise.redaction.sound import Soundtrack
from platewise.video.addresses import Address
from platewise.video.frames import Frame
from platewise.video.recordings import Recording
from platewise.video.writing import VideoWriter

Progress = Callable[[Iterable[Frame], int | None, str], Iterable[Frame]]
"""Wraps the frames, given their number and the word for one."""

_QUALITY = 20


def redact_video(
    source: Path, target: Path, pipeline: Pipeline, progress: Progress | None = None
) -> tuple[int, VideoError | None]:
    """Write the video upright, with its plates covered, its sound, and no metadata.

    Return the number of frames with a cover, and the damage if the source has some: what can be decoded is written.
    """
    damage: VideoError | None = None

    def frames() -> Iterator[Frame]:
        nonlocal damage
        try:
            yield from recording.frames(sound.take)
        except VideoError as error:
            damage = error

    def search(numbered: tuple[int, Frame]) -> tuple[Frame, list[Detection]]:
        number, frame = numbered
        # One tile a frame, in turn: bridging carries a small plate over to its tile's next turn.
        return frame, find_plates(pipeline, frame.rgb(), [CORNERS[number % len(CORNERS)]])

    covered = 0
    with (
        Recording(Address(str(source), f"file:{source}")) as recording,
        VideoWriter(target, recording.rate, _QUALITY, recording.stream.sample_aspect_ratio) as writer,
    ):
        sound = Soundtrack(recording, writer.container)
        shown = progress(frames(), recording.stream.frames or None, "frame") if progress else frames()
        for frame, boxes in bridge(map_in_order(search, enumerate(shown), pipeline.threads)):
            rgb = frame.rgb().copy()
            for box in boxes:
                left, top, right, bottom = with_margin(box, frame.size)
                rgb[top:bottom, left:right] = GREY
            covered += bool(boxes)
            writer.write(rgb, frame)
            writer.mux(sound.packets())
        if damage and writer.is_empty:
            raise damage
        writer.mux(sound.packets(final=True))
    return covered, damage
