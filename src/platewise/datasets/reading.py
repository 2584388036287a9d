"""Running a pipeline over samples."""

from collections import deque
from collections.abc import Iterable, Iterator

from platewise.datasets.sample import Sample
from platewise.errors import ImageError
from platewise.reading.pipeline import Pipeline
from platewise.results import Plate


def read_samples(
    pipeline: Pipeline, samples: Iterable[Sample], *, crop: bool = False, read: bool = True
) -> Iterator[list[Plate] | ImageError]:
    """`Pipeline.read_many` for samples, with errors that name the picture."""
    under_way: deque[tuple[Sample, ImageError | None]] = deque()

    def contents() -> Iterator[bytes]:
        for sample in samples:
            try:
                data, error = sample.read_bytes(), None
            except ImageError as missing:
                data, error = b"", missing  # fails in its turn, which keeps the order
            under_way.append((sample, error))
            yield data

    for result in pipeline.read_many(contents(), crop=crop, read=read):
        sample, error = under_way.popleft()
        if isinstance(result, ImageError):
            yield error or ImageError(f"{sample.location}: {str(result).partition(': ')[2]}")
        else:
            yield result
