"""Results that were saved as JSON Lines, by `platewise read --json` or by any other reader."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from platewise.datasets.crops import crop_flags
from platewise.datasets.faults import LabelError, quoted
from platewise.datasets.formats.files import Files
from platewise.datasets.formats.values import json_object, numbers, typed
from platewise.datasets.sample import MAX_PLATES, Sample
from platewise.datasets.stores import Store
from platewise.errors import DataError
from platewise.evaluation.running import Outcome, Stage
from platewise.imaging.geometry import box_to_quad
from platewise.results import Plate
from platewise.text.spelling import normalise

NO_RESULT = "no result"
_LONGEST_TEXT = 100  # wrong at any length, and comparing more would only take time


def load_outcomes(path: str | Path, samples: Sequence[Sample], stage: Stage = "both") -> list[Outcome]:
    """Give each sample the line whose `source` ends with its path. Raises DataError for a line that is not a result."""
    path = Path(path)
    owners, crops = _Owners(samples), crop_flags(samples)
    found: dict[int, tuple[int, list[Plate]]] = {}
    for line, text in Files(Store(path.parent.resolve())).lines(path.name):
        try:
            record = json_object(text)
            source = typed(record.get("source", record.get("image")), str, '"source"')
            index = owners.index_of(source)
            if index is None or record.get("error"):
                continue
            if index in found:
                raise LabelError(f"{samples[index].image} already has a result, on line {found[index][0]}")
            found[index] = line, _plates(record, needs_box=samples[index].labelled and not crops[index])
        except LabelError as error:
            raise DataError(f"{path}:{line}: {error}") from None
    if not found:
        raise DataError(f'{path}: no line has a "source" that ends with a labelled picture, such as {samples[0].image}')
    return [
        Outcome(sample, found[index][1], crop, stage) if index in found else Outcome(sample, (), crop, stage, NO_RESULT)
        for index, (sample, crop) in enumerate(zip(samples, crops, strict=True))
    ]


class _Owners:
    """Finds the sample that a path means, wherever the data set was when it was read."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self._samples = samples
        self._by_ending: dict[str, list[int]] = defaultdict(list)
        for index, sample in enumerate(samples):
            parts = [sample.store.path.name.removesuffix(".zip"), *sample.image.split("/")]
            for start in range(len(parts)):
                self._by_ending["/".join(parts[start:])].append(index)

    def index_of(self, source: str) -> int | None:
        parts = [part for part in source.replace("\\", "/").split("/") if part not in ("", ".")]
        for start in range(len(parts)):
            ending = "/".join(parts[start:])
            if indices := self._by_ending.get(ending):
                # A path in another folder belongs to a picture that is not being measured.
                fitting = [index for index in indices if start == 0 or len(self._samples[index].image) <= len(ending)]
                if len(fitting) > 1:
                    first, second = (self._samples[index].location for index in fitting[:2])
                    raise LabelError(f"{quoted(source)} could be {first} or {second}")
                return fitting[0] if fitting else None
        return None


def _plates(record: dict[str, Any], needs_box: bool) -> list[Plate]:
    entries = typed(record.get("plates"), list, '"plates"')
    if len(entries) > MAX_PLATES:
        raise LabelError(f"more than {MAX_PLATES} plates in one picture")
    return [_plate(typed(entry, dict, "a plate"), needs_box) for entry in entries]


def _plate(entry: dict[str, Any], needs_box: bool) -> Plate:
    box = numbers(entry.get("box"), 4, '"box"') if needs_box or entry.get("box") else [0.0] * 4
    left, top, right, bottom = box
    confidence = _chance(entry, "confidence", 0.0)
    return Plate(
        (left, top, right, bottom),
        tuple((x, y) for x, y in box_to_quad(box).tolist()),
        _chance(entry, "score", confidence),
        normalise(typed(entry.get("text") or "", str, '"text"')[:_LONGEST_TEXT]),
        confidence,
    )


def _chance(entry: dict[str, Any], key: str, default: float) -> float:
    value = default if entry.get(key) is None else entry[key]
    if not isinstance(value, int | float) or not 0 <= value <= 1.001:  # rounding can pass 1
        raise LabelError(f'"{key}" must be a number from 0 to 1, not {quoted(value)}')
    return min(float(value), 1.0)
