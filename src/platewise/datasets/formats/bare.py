"""Pictures without labels."""

from collections.abc import Iterator

from platewise.datasets.formats.files import Files
from platewise.datasets.sample import Sample


def recognises(files: Files) -> bool:
    return not files.chosen


def read(files: Files) -> Iterator[Sample]:
    unread = [name for name in files.with_suffix(".json", ".txt", ".xml") if files.twin_picture(name)]
    unread += files.with_suffix(".jsonl", ".ods", ".xls", ".xlsx")
    if unread:
        problem = "these labels were not recognised; `platewise data check --help` lists the formats"
        files.report(unread[0], 0, problem)
    return (Sample(files.store, picture, labelled=False) for picture in files.pictures)
