"""Weighing the detector's and the reader's evidence: no plate, a plate that cannot be read, or a text."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from platewise.imaging.geometry import Quad, quad_to_box
from platewise.reading.looks import Sight, corners_of
from platewise.reading.protocols import Detection
from platewise.results import Candidate, Plate
from platewise.text.alphabet import FOREIGN
from platewise.text.hypothesis import Hypothesis
from platewise.text.ranking import Ranking, folded_probability

DEFAULT_THRESHOLD = 0.4
# The less a find reads like a registration, the further its score must go from the threshold towards 1.
BAR_FOR_REGISTRATION, BAR_FOR_DOUBT, BAR_FOR_WORD = 0.0, 0.43, 0.68
SURE_REGISTRATION, LEAST_REGISTRATION_LENGTH = 0.8, 5
LEAST_CONFIDENCE, LEAST_CONFIDENCE_OF_CROP = 0.1, 0.01
MOST_CANDIDATES, LEAST_CANDIDATE_CONFIDENCE = 4, 0.01
CUT_OFF_TRUST = 0.4
LEAST_ROOM_IF_FRAMED, LEAST_ROOM_OVER = -0.015, -0.06  # to the picture's edge, as shares of the plate's sides


def unread(detection: Detection, corners: Quad | None = None) -> Plate:
    x0, y0, x1, y1 = detection.box_xyxy.tolist()
    points = (corners_of(detection) if corners is None else corners).tolist()
    return Plate((x0, y0, x1, y1), tuple((x, y) for x, y in points), detection.score, vehicle=detection.vehicle)


def judge(sight: Sight, ranking: Ranking, threshold: float, crop: bool) -> Plate | None:
    """`crop` says that the user vouches for this being one whole plate."""
    ranked = ranking.rank(sight.hypotheses)
    allowed = [hypothesis for hypothesis in ranked if ranking.allows(hypothesis.text)]
    confidence = min(folded_probability(allowed[0].text, allowed), 1) if allowed else 0
    if confidence < (LEAST_CONFIDENCE_OF_CROP if crop else LEAST_CONFIDENCE):
        is_plate = _clears(sight, threshold, BAR_FOR_DOUBT)
        return unread(sight.detection) if is_plate and not ranking.filters else None

    best, *others = allowed
    is_beyond_doubt = _clears(sight, threshold, BAR_FOR_WORD)  # then the formats need not even be loaded
    if not is_beyond_doubt and not _clears(sight, threshold, _bar(best.text, confidence, ranking)):
        return None
    trust = 0 if FOREIGN in best.text else CUT_OFF_TRUST if not crop and _is_cut_off(sight) else 1
    others = [other for other in others if other.probability >= LEAST_CANDIDATE_CONFIDENCE]
    others.sort(key=lambda other: -other.probability)
    match = ranking.match(best.text)
    return replace(
        unread(sight.detection, sight.corners),
        text=best.text,
        confidence=float(confidence * trust),
        rows=best.rows,
        char_confidences=_char_confidences(best.text, ranked),
        candidates=tuple(
            Candidate(other.text, other.probability * trust * (FOREIGN not in other.text))
            for other in others[:MOST_CANDIDATES]
        ),
        formatted=match.formatted if match else best.text,
        region=match.region if match else None,
    )


def _clears(sight: Sight, threshold: float, bar: float) -> bool:
    return sight.detection.score >= threshold + bar * (1 - threshold)


def _bar(text: str, confidence: float, ranking: Ranking) -> float:
    if len(text) < 4 or not any(char.isdigit() for char in text.replace("0", "").replace("1", "")):
        return BAR_FOR_DOUBT if len(text) >= LEAST_REGISTRATION_LENGTH and ranking.is_known(text) else BAR_FOR_WORD
    is_sure = confidence >= SURE_REGISTRATION and len(text) >= LEAST_REGISTRATION_LENGTH
    return BAR_FOR_REGISTRATION if is_sure and not text.isdigit() and ranking.is_known(text) else BAR_FOR_DOUBT


def _is_cut_off(sight: Sight) -> bool:
    """The reader puts the corners of a cut plate beyond the picture's edge, where the rest of it would be."""
    left, top, right, bottom = quad_to_box(sight.corners).tolist()
    width, height = sight.picture.size
    room_beside, room_over = min(left, width - right) / (right - left), min(top, height - bottom) / (bottom - top)
    is_framed = right - left > 0.95 * width  # cropped to the plate, so it has no room even when it is whole
    return room_beside < (LEAST_ROOM_IF_FRAMED if is_framed else 0) or room_over < LEAST_ROOM_OVER


def _char_confidences(text: str, hypotheses: Sequence[Hypothesis]) -> tuple[float, ...]:
    """For each character, the probability of the hypotheses that have it in that place.

    What no hypothesis accounts for is a doubt about every character alike.
    """
    agreeing = np.zeros(len(text))
    for other in hypotheses:
        if len(other.text) == len(text):
            agreeing += np.equal(list(text), list(other.text)) * other.probability
        else:  # a character more or less: the two agree up to it, and again after it
            head, tail = _same_start(text, other.text), _same_start(text[::-1], other.text[::-1])
            tail = min(tail, min(len(text), len(other.text)) - head)
            agreeing[:head] += other.probability
            agreeing[len(text) - tail :] += other.probability
    return tuple(0.0 if char == FOREIGN else min(p, 1.0) for char, p in zip(text, agreeing.tolist(), strict=True))


def _same_start(a: str, b: str) -> int:
    return next((place for place, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))
