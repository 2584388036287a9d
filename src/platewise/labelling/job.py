"""From pictures to a labelled data set: what `platewise label` does."""

from collections.abc import Iterator, Sequence

from platewise.datasets.crops import crop_flags
from platewise.datasets.sample import Sample
from platewise.errors import ImageError
from platewise.labelling.folder import LabelFolder
from platewise.labelling.labeller import Labeller
from platewise.reading.workers import map_in_order


def unfinished(samples: Sequence[Sample], folder: LabelFolder) -> list[tuple[Sample, bool]]:
    """The samples that the folder lacks, and whether each is a crop."""

    def is_done(sample: Sample) -> bool:
        try:
            return folder.has(sample)
        except ImageError:  # reported in its turn
            return False

    return [(sample, crop) for sample, crop in zip(samples, crop_flags(samples), strict=True) if not is_done(sample)]


def label_into(
    folder: LabelFolder, waiting: Sequence[tuple[Sample, bool]], labeller: Labeller
) -> Iterator[Sample | ImageError]:
    """Yield each sample once it is stored. A bad picture gives its error, and the rest go on."""

    def attempt(task: tuple[Sample, bool]) -> Sample | ImageError:
        try:
            return labeller.label(*task)
        except ImageError as error:
            return ImageError(*error.args)  # without the traceback, which holds the file's bytes

    for result in map_in_order(attempt, waiting, labeller.pipeline.threads):
        if isinstance(result, Sample):
            folder.add(result)
        yield result
