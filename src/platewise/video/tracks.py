"""One plate, followed from frame to frame."""

from platewise.text.spelling import fold
from platewise.video.sightings import (
    LEGIBLE,
    SURE,
    Bounds,
    Sighting,
    centre,
    distance,
    is_fragment,
    is_same_place,
    moved,
    offset,
    ratio,
    size,
)
from platewise.video.voting import CLEAR_SIZE, Vote

BETTER_VIEW = 1.4
"""A plate that has grown this much is worth another reading."""
CLEAR_SCORE = 0.65
_SMALLEST_SIZE = 16  # pixels
_LONGEST_STEP_SECONDS = 0.7  # between sightings further apart, one car can take another's place unseen
_LONGEST_FORECAST_SECONDS = 1.0
_SMOOTHING_SECONDS = 0.2  # over a shorter step, the detector's jitter outweighs the motion
_SECONDS_TO_STAND = 1.0
_SECONDS_TO_WAIT = 3.0
_CLEAR_SHARE = 0.75
_TRAVEL = 1.0  # plate sizes
_CAPTION_DRIFT = 4.0, 0.5  # across and down: its box shifts along the line as the words change
_GROWTH = 1.3


class Track:
    def __init__(self, sighting: Sighting) -> None:
        self.first = self.last = self.last_read = self.clearest = sighting
        self.stopped = sighting
        """The first sighting at the place where the plate is now."""
        self.seen_until = sighting.seconds
        """Later than `last` if the picture has not changed since."""
        self.velocity = (0.0, 0.0)
        """Across and down, in pixels a second."""
        self.frames = self.readings = self.misses = self._readings_like_caption = 0
        self.top_score = 0.0
        self.clear_frames = 0
        """Those in which the detector was sure of a plate that is large enough to matter."""
        self.has_moved = False
        self.is_in_doubt = False
        """The plate's pixels have changed while it stood still, and it has not been read since."""
        self.vote = Vote()
        self.add(sighting)

    def add(self, sighting: Sighting) -> None:
        if (elapsed := sighting.seconds - self.seen_until) > 0:
            self.velocity = self._velocity_to(sighting.box, elapsed)
        if not is_same_place(self.stopped.box, sighting.box):
            self.stopped = sighting
        self.last, self.seen_until, self.misses = sighting, sighting.seconds, 0
        self.frames += 1
        self.top_score = max(self.top_score, sighting.score)
        self.clear_frames += sighting.score >= CLEAR_SCORE and size(sighting.box) >= _SMALLEST_SIZE
        self.has_moved = self.has_moved or self.direction is not None
        if sighting.text is not None:
            self.last_read, self.is_in_doubt = sighting, False
            self.clearest = max(self.clearest, sighting, key=lambda seen: seen.score * size(seen.box))
            self.readings += 1
            self._readings_like_caption += sighting.like_caption
            self.vote.add(sighting)

    def box_at(self, seconds: float) -> Bounds:
        """Where the plate should be, if it keeps its speed and its size."""
        return moved(self.last.box, self.velocity, min(seconds - self.seen_until, _LONGEST_FORECAST_SECONDS))

    def leads_to(self, box: Bounds, seconds: float) -> bool:
        """Does the track run on to this box without a gap or a jump, so that it must be the same plate?"""
        unbroken = not self.misses and seconds - self.seen_until <= _LONGEST_STEP_SECONDS
        return unbroken and is_same_place(self.box_at(seconds), box)

    @property
    def is_standing(self) -> bool:
        return self.seen_until - self.stopped.seconds >= _SECONDS_TO_STAND

    @property
    def is_waiting(self) -> bool:
        """It has stood for so long that no better view is to be expected."""
        return self.seen_until - self.stopped.seconds >= _SECONDS_TO_WAIT

    @property
    def is_settled(self) -> bool:
        """The vote is won, or it is as good as it will get: a car with a dirty plate must not wait at a gate."""
        if self.vote.is_settled:
            return True
        leader = self.vote.leader
        if leader is None or leader.count < 2 or not self.is_waiting or size(self.last.box) < CLEAR_SIZE:
            return False
        return self.vote.confidence >= max(LEGIBLE, _CLEAR_SHARE * leader.confidence)

    @property
    def is_caption(self) -> bool:
        drift = zip(offset(self.first.box, self.last.box), _CAPTION_DRIFT, strict=True)
        return 2 * self._readings_like_caption > self.readings and all(abs(way) < most for way, most in drift)

    @property
    def is_disputed(self) -> bool:
        """The last reading was sure of another text than the leading one."""
        leader = self.vote.leader
        if leader is None or not self.last_read.text or self.last_read.confidence < SURE:
            return False
        return fold(self.last_read.text) != fold(leader.text) and not is_fragment(self.last_read.text, leader.text)

    @property
    def direction(self) -> str | None:
        """The way that the plate went across the picture, or else towards or away from the camera."""
        start, end = self.first.box, self.last.box
        if distance(start, end) >= _TRAVEL:
            across, down = offset(start, end)
            if abs(across) > abs(down):
                return "right" if across > 0 else "left"
            return "down" if down > 0 else "up"
        # A plate that is partly hidden shrinks too, but along one side only.
        wider, taller = ((end[i + 2] - end[i] + 1) / (start[i + 2] - start[i] + 1) for i in (0, 1))
        if min(ratio(wider, 1), ratio(taller, 1)) >= _GROWTH and (wider > 1) == (taller > 1):
            return "towards" if wider > 1 else "away"
        return None

    def _velocity_to(self, box: Bounds, elapsed: float) -> tuple[float, float]:
        trust = 1.0 if self.frames == 1 else min(elapsed / _SMOOTHING_SECONDS, 1.0)
        across, down = (
            speed + trust * ((now - before) / elapsed - speed)
            for speed, before, now in zip(self.velocity, centre(self.last.box), centre(box), strict=True)
        )
        return across, down
