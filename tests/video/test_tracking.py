"""Tracker, vote and passages together, on made-up sightings.

`vectors.json` holds these cases for the browser's port. Write it again with `python -m tests.video.test_tracking`.
"""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from platewise.video.passages import Passages
from platewise.video.sightings import Sighting
from platewise.video.tracking import Tracker

VECTORS = Path(__file__).with_name("vectors.json")
A, LIKE_A, B = "KT482AB", "KT483AB", "MX905LR"
STEP = 0.25
COOLDOWN = 10


def plate(text=A, x=300, y=200, width=100, confidence=0.97, score=0.85, height=None, **flags):
    height = height or width / 4
    box = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
    return {"box": box, "score": score, "text": text, "confidence": confidence if text else 0, **flags}


def standing(frames, *args, **kwargs):
    return [[plate(*args, **kwargs)]] * frames


def moving(texts, x=100, pace=20, **kwargs):
    return [[plate(text, x + pace * frame, **kwargs)] for frame, text in enumerate(texts)]


def gap(seconds):
    return [[]] * round(seconds / STEP)


def follow(frames):
    """The reports as [frame, type, vehicle's number, text, direction], and how many plates were read."""
    tracker, passages, reports, ids, readings = Tracker(COOLDOWN), Passages(COOLDOWN), [], {}, 0

    def review(number, present, gone):
        for kind, passage in passages.review(present, gone, number * STEP):
            reports.append([number, kind, ids.setdefault(passage.id, len(ids)), passage.text, passage.track.direction])

    for number, plates in enumerate(frames):
        read = [Sighting(number * STEP, **{**each, "box": tuple(each["box"])}) for each in plates]
        unread = [replace(each, text=None, confidence=0, like_caption=False) for each in read]
        wanted = tracker.needs_reading(unread)
        readings += sum(wanted)
        tracker.update([read[index] if is_wanted else unread[index] for index, is_wanted in enumerate(wanted)])
        gone = tracker.remove_gone(number * STEP)
        review(number, tracker.tracks, gone)
    review(len(frames), [], tracker.tracks)
    return reports, readings


def growing(texts, width=40, factor=1.12):
    return [[plate(text, width=round(width * factor**frame, 1))] for frame, text in enumerate(texts)]


CASES = {
    "one car": (moving([A] * 12), [A]),
    "one clear glimpse": (standing(1), [A]),
    "one doubtful glimpse": (standing(1, confidence=0.6), []),
    "one glimpse of lettering": (standing(1, score=0.55), []),
    "a misreading is outvoted": (moving([A, LIKE_A, A, A, A, A]), [A]),
    "O and 0 are one vehicle": (moving(["AB012CD"] * 5) + gap(3) + moving(["ABO12CD"] * 5), ["AB012CD"]),
    "O and 0 do not split the vote": (moving(["ABO12CD", "AB012CD", "AB012CD", "ABO12CD", "AB012CD"]), ["AB012CD"]),
    "unreadable": (moving([""] * 8), [""]),
    "unreadable, and lost for three seconds": (moving([""] * 5, pace=8) + gap(3) + moving([""] * 5, 200, 8), [""]),
    "a different doubtful text each time": (moving([A, B, "ZZ111ZZ", "QQ777QQ"], confidence=0.3), [""]),
    "unreadable from afar, then clear": (growing([""] * 6 + [A] * 6), [A]),
    "a sign that never moves": (standing(40, "", score=0.7), []),
    "a caption": (standing(40, like_caption=True), []),
    "a bright plate along the edge": (moving([A] * 16, like_caption=True), [A]),
    "parked and hidden for longer than the cooldown": (standing(8) + gap(25) + standing(8), [A]),
    "back within the cooldown": (moving([A] * 6) + gap(5) + moving([A] * 6), [A]),
    "back after the cooldown": (moving([A] * 6) + gap(12) + moving([A] * 6), [A, A]),
    "half hidden while parked": (standing(8) + standing(12, "KT48", x=280, width=60, height=25) + standing(8), [A]),
    "coming out from behind something": (standing(3, "82AB", x=320, width=60, height=25) + standing(8), [A]),
    "misread once after a blink": (standing(8) + gap(0.5) + standing(1, LIKE_A) + standing(8), [A]),
    "a similar plate takes its place": (standing(8) + gap(1) + standing(8, LIKE_A), [A, LIKE_A]),
    "a queue at a barrier, seen only there": (
        [frame for text in (A, LIKE_A, "KT484AB", B) for frame in standing(8, text) + gap(3)],
        [A, LIKE_A, "KT484AB", B],
    ),
    "similar plates side by side": ([[plate(A, 200), plate(LIKE_A, 320)]] * 8, [A, LIKE_A]),
    "a plate and its reflection": ([[plate(A), plate(A, y=300)]] * 8, [A]),
    "two cars cross": ([[plate(A, 100 + 30 * n), plate(B, 460 - 30 * n, 210)] for n in range(13)], [A, B]),
    "a dirty plate waits at the barrier": (standing(20, confidence=0.6), [A]),
}


@pytest.mark.parametrize(("frames", "texts"), CASES.values(), ids=CASES)
def test_each_vehicle_is_reported_once(frames, texts):
    reports, _ = follow(frames)

    assert [text for _, kind, _, text, _ in reports if kind == "seen"] == texts
    assert sorted(text for _, kind, _, text, _ in reports if kind == "ended") == sorted(texts)


def test_a_clear_plate_is_reported_at_its_third_reading_and_not_read_again():
    reports, readings = follow(moving([A] * 40, pace=10))

    assert (reports[0][:2], readings) == ([2, "seen"], 3)


def test_a_flicker_between_o_and_0_neither_delays_nor_weakens_the_vote():
    reports, readings = follow(moving(["ABO12CD", "AB012CD"] * 10))

    assert (reports[0][:2], readings) == ([2, "seen"], 3)


def test_a_dirty_plate_is_reported_while_it_waits():
    [(frame, *_), _], _ = follow(standing(100, confidence=0.6))

    assert frame * STEP <= 3.5


def test_a_closer_view_corrects_an_early_mistake_under_the_same_id():
    reports, _ = follow(growing([LIKE_A] * 6 + [A] * 12))

    assert [report[1:4] for report in reports] == [["seen", 0, LIKE_A], ["ended", 0, A]]


def test_a_display_that_counts_is_soon_ignored():
    reports, _ = follow([frame for count in range(30) for frame in standing(8, f"T{count:02}0000") + gap(0.25)])

    assert len([report for report in reports if report[1] == "seen"]) == 2


@pytest.mark.parametrize(
    ("frames", "direction"),
    [
        (moving([A] * 8), "right"),
        (moving([A] * 8, pace=-20), "left"),
        ([[plate(y=100 + 15 * n)] for n in range(8)], "down"),
        ([[plate(y=300 - 15 * n)] for n in range(8)], "up"),
        (growing([A] * 8), "towards"),
        (growing([A] * 8, 150, 0.9), "away"),
        (standing(8), None),
    ],
)
def test_direction(frames, direction):
    assert follow(frames)[0][-1][-1] == direction


any_plate = st.builds(
    plate,
    text=st.sampled_from([A, LIKE_A, B, "KT48", ""]),
    x=st.sampled_from([100, 110, 150, 400]),
    width=st.sampled_from([1, 40, 100, 110]),
    confidence=st.sampled_from([0, 0.6, 0.9, 1]),
)


@given(st.lists(st.tuples(st.lists(any_plate, max_size=3), st.integers(1, 15)), max_size=12))
def test_whatever_is_seen_ends_exactly_once_and_later(stretches):
    reports, _ = follow([plates for plates, length in stretches for _ in range(length)])

    for number in {report[2] for report in reports}:
        assert [report[1] for report in reports if report[2] == number] == ["seen", "ended"]


def vectors():
    cases = {name: frames for name, (frames, _) in CASES.items()} | {"corrected": growing([LIKE_A] * 6 + [A] * 12)}
    return [
        {"name": name, "step": STEP, "cooldown": COOLDOWN, "reports": reports, "readings": readings, "frames": frames}
        for name, frames in cases.items()
        for reports, readings in [follow(frames)]
    ]


def test_the_shared_vectors_are_up_to_date():
    assert json.loads(VECTORS.read_text()) == vectors()


if __name__ == "__main__":
    VECTORS.write_text("[\n" + ",\n".join(json.dumps(case, separators=(",", ":")) for case in vectors()) + "\n]\n")
