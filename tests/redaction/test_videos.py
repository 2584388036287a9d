import av
import numpy as np
import pytest

from platewise.errors import VideoError
from platewise.reading.pipeline import Pipeline
from platewise.redaction.batch import redact
from platewise.redaction.covering import GREY
from tests.video.clips import at_rate, driving, plate_box, read_clip, write_clip

WAY = {0: -100, 3: 740}
CROSSING = driving(("KT482AB", WAY))


def is_covered(picture, seconds):
    box = plate_box(np.interp(seconds, list(WAY), list(WAY.values())))
    left, top, right, bottom = box.clip(0, 640).round().astype(int)
    return np.abs(picture[top:bottom, left + 2 : max(right - 2, 0)].astype(int) - GREY).max(initial=0) < 30


def sound_of(path):
    with av.open(str(path)) as container:
        frames = list(container.decode(audio=0))
        return np.concatenate([frame.to_ndarray()[0] for frame in frames]), frames[0].rate


def test_the_plate_is_covered_from_edge_to_edge_although_the_detector_blinks(tmp_path):
    detector = Pipeline(threads=1).detector

    class Blinking:
        calls = 0

        def detect(self, picture, threshold):
            if picture.size != (640, 360):  # a tile
                return []
            self.calls += 1
            return [] if self.calls % 3 == 0 or 12 < self.calls < 20 else detector.detect(picture, threshold)

    [copy] = redact(write_clip(tmp_path / "a.mp4", CROSSING, at_rate(3)), detector=Blinking(), threads=1)

    times, pictures = read_clip(copy)
    assert len(times) == 30
    assert [seconds for seconds, picture in zip(times, pictures, strict=True) if not is_covered(picture, seconds)] == []


def test_times_colours_and_rotation_are_kept_and_the_location_is_not(tmp_path):
    times = [1.0, 1.1, 1.15, 1.6, 1.7]
    clip = write_clip(tmp_path / "a.mov", CROSSING, times, turns=3, metadata={"location": "+48.85+002.29/"})
    assert b"48.85" in clip.read_bytes()

    [copy] = redact(clip)

    copy_times, pictures = read_clip(copy)
    assert copy_times == pytest.approx(np.subtract(times, 1), abs=0.002)
    assert all(map(is_covered, pictures, times))
    assert np.abs(pictures[0].astype(int) - CROSSING(1.0))[250:260, 150:210].mean() < 4  # the red bumper
    assert b"48.85" not in copy.read_bytes()


def test_sound_is_copied_bit_for_bit(tmp_path):
    clip = write_clip(tmp_path / "a.mp4", driving(), at_rate(1), sound="aac")

    assert np.array_equal(sound_of(redact(clip)[0])[0], sound_of(clip)[0])


@pytest.mark.parametrize(
    ("codec", "name"), [("pcm_alaw", "b.mp4"), ("pcm_alaw", "b.mkv"), ("aac", "b.webm"), ("aac", "b.ts")]
)
def test_sound_survives_a_change_of_format(tmp_path, codec, name):
    clip = write_clip(tmp_path / "a.mov", driving(), at_rate(1.1), sound=codec)

    samples, rate = sound_of(redact(clip, out=tmp_path / name)[0])

    assert len(samples) / rate == pytest.approx(1, abs=0.15)
    assert np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples) == pytest.approx(440, abs=5)


def test_a_cut_off_video_is_redacted_as_far_as_it_goes(tmp_path):
    clip = write_clip(tmp_path / "a.mp4", CROSSING, at_rate(3), options={"movflags": "faststart"})
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size // 2])

    with pytest.raises(VideoError, match=r"a\.mp4: it is cut off"):
        redact(clip)

    times, pictures = read_clip(tmp_path / "a-redacted.mp4")
    assert len(times) > 8
    assert all(map(is_covered, pictures, times))


def test_a_file_that_is_no_video_leaves_nothing_behind(tmp_path):
    (tmp_path / "a.mp4").write_text("hello")

    with pytest.raises(VideoError, match=r"a\.mp4: it is not a video"):
        redact(tmp_path / "a.mp4")
    assert [path.name for path in tmp_path.iterdir()] == ["a.mp4"]
