"""Pictures without labels."""

import re
from collections.abc import Iterator

from platewise.datasets.formats.files import Files
from platewise.datasets.sample import Sample

_NAMED_AS_LABELS = re.compile("label|annotation|instances", re.IGNORECASE)


def recognises(files: Files) -> bool:
    return not files.chosen


def read(files: Files) -> Iterator[Sample]:
    return (Sample(files.store, picture, labelled=False) for picture in files.pictures)


def report_unread_labels(files: Files) -> None:
    """An export that failed leaves an empty or cut-off file, which no format recognises."""
    texts = files.with_suffix(".json", ".txt", ".xml")
    unread = [name for name in texts if files.twin_picture(name) or _NAMED_AS_LABELS.search(name)]
    if unread := unread + files.with_suffix(".jsonl"):
        files.report(unread[0], 0, "these labels were not recognised; `platewise data check --help` lists the formats")
    elif sheets := files.with_suffix(".ods", ".xls", ".xlsx"):
        files.report(sheets[0], 0, "labels are not recognised in a workbook; save it as CSV, beside the pictures")
