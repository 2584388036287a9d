"""Looking at each plate until the reader is sure, or more looks would not help.

The first look takes the detector's box as it is. The second is straightened by the corners that the first saw. If the
text is still in doubt, a third has its shadows and glare evened out, so that it makes other mistakes.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from platewise.imaging.contrast import even_out
from platewise.imaging.geometry import Quad, box_to_quad
from platewise.imaging.picture import Picture
from platewise.imaging.warping import place_in_crop, widen
from platewise.reading.cropping import crop_plate, is_plausible
from platewise.reading.protocols import Detection, Reader, Reading
from platewise.text.hypothesis import Hypothesis
from platewise.text.ranking import folded_probability

SURE_AT_FIRST_LOOK, SURE_AT_SECOND_LOOK = 0.97, 0.9
HOPELESS = 0.03
LIKELY_PLATE_SCORE, PROMISING = 0.66, 0.3
LEAST_WIDTH_FOR_A_LOOK, LEAST_WIDTH_FOR_MORE = 28, 44  # pixels
RELIT_SIZE, RELIT_MARGIN = (128, 48), (0.06, 0.12)

View = tuple[Picture, Quad]


@dataclass
class Sight:
    """All the looks at one detection."""

    picture: Picture
    detection: Detection
    corners: Quad
    readings: list[Reading] = field(default_factory=list)
    hypotheses: Sequence[Hypothesis] = ()
    """Of all the readings, best first."""
    certainty: float = 0.0

    def add(self, reading: Reading) -> None:
        self.readings.append(reading)
        self.hypotheses = _pooled(self.readings)
        self.certainty = folded_probability(self.hypotheses[0].text, self.hypotheses) if self.hypotheses else 0

    @property
    def width(self) -> float:
        return float(self.detection.box_xyxy[2] - self.detection.box_xyxy[0])


def _pooled(readings: Sequence[Reading]) -> list[Hypothesis]:
    """The mean of square roots favours a text that all looks find possible."""
    roots: dict[str, float] = {}
    likeliest: dict[str, Hypothesis] = {}
    for reading in readings:
        for hypothesis in reading.hypotheses:
            text = hypothesis.text
            roots[text] = roots.get(text, 0) + math.sqrt(hypothesis.probability) / len(readings)
            if text not in likeliest or hypothesis.probability > likeliest[text].probability:
                likeliest[text] = hypothesis
    pooled = [Hypothesis(likeliest[text].rows, root**2) for text, root in roots.items() if text]
    return sorted(pooled, key=lambda hypothesis: -hypothesis.probability)


def look_at(reader: Reader, places: Sequence[tuple[Picture, Detection]]) -> list[Sight]:
    """Read all detections together, so that each round of looks is one batch."""
    sights = [Sight(picture, detection, corners_of(detection)) for picture, detection in places]
    legible = [sight for sight in sights if sight.width >= LEAST_WIDTH_FOR_A_LOOK]
    _look(reader, legible, _first_view)
    unsure = list(filter(_deserves_second_look, legible))
    _look(reader, unsure, _straightened_view)
    _look(reader, [sight for sight in unsure if HOPELESS < sight.certainty < SURE_AT_SECOND_LOOK], _relit_view)
    return sights


def corners_of(detection: Detection) -> Quad:
    return box_to_quad(detection.box_xyxy) if detection.corners is None else detection.corners


def _deserves_second_look(sight: Sight) -> bool:
    least = 0 if sight.detection.score >= LIKELY_PLATE_SCORE else PROMISING
    return sight.width >= LEAST_WIDTH_FOR_MORE and least <= sight.certainty < SURE_AT_FIRST_LOOK


def _look(reader: Reader, sights: Sequence[Sight], view_of: Callable[[Sight], View]) -> None:
    if not sights:
        return
    views = list(map(view_of, sights))
    for sight, (picture, _), reading in zip(sights, views, reader.read(views), strict=True):
        sight.add(reading)
        if picture is sight.picture and reading.corners is not None and is_plausible(reading.corners):
            sight.corners = reading.corners


def _first_view(sight: Sight) -> View:
    is_box = sight.detection.corners is None  # the detector's boxes tend to be a little short and a little tall
    return sight.picture, widen(sight.corners, 0.02, -0.02) if is_box else sight.corners


def _straightened_view(sight: Sight) -> View:
    return sight.picture, widen(sight.corners, 0.04, -0.06)


def _relit_view(sight: Sight) -> View:
    crop = crop_plate(sight.picture, widen(sight.corners, 0.02, -0.02), RELIT_SIZE, RELIT_MARGIN)
    return Picture(even_out(crop)), place_in_crop(RELIT_SIZE, RELIT_MARGIN)
