"""The splits and groups that a data set declares by the names of its files."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from platewise.datasets.faults import LabelError, quoted
from platewise.datasets.formats.files import Files, base_name, is_picture, stem
from platewise.datasets.sample import Sample, Split

_SPLIT_NAMES: dict[str, Split] = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "test": "test",
    "testing": "test",
}
_ROBOFLOW_COPY = re.compile(r"(.+)\.rf\.[0-9a-f]{32}")  # augmented copies of one photo


def split_named(word: str) -> Split | None:
    if word and word.casefold() not in _SPLIT_NAMES:
        raise LabelError(f"the split must be train, val or test, not {quoted(word)}")
    return _SPLIT_NAMES.get(word.casefold())


def split_of_folder(name: str) -> Split | None:
    """The split of a file in a folder such as `valid` or `train2017`. The innermost counts."""
    folders = reversed(posixpath.dirname(name).casefold().split("/"))
    return next(filter(None, (_SPLIT_NAMES.get(folder.rstrip("0123456789")) for folder in folders)), None)


def split_of_label_file(name: str) -> Split | None:
    """The split of a file that labels many pictures, such as `instances_val2017.json` or `test/labels.csv`."""
    named = {_SPLIT_NAMES[word] for word in re.findall(r"[a-z]+", stem(name)) if word in _SPLIT_NAMES}
    return named.pop() if len(named) == 1 else split_of_folder(name)


def with_official_splits(files: Files, samples: Iterable[Sample]) -> Iterator[Sample]:
    """Add what lists such as `train.txt`, the pictures' folders and the names of copies say."""
    samples = list(samples)
    listed = _listed_splits(files, {s.image for s in samples if not (s.split or split_of_folder(s.image))})
    for sample in samples:
        name = stem(sample.image)
        split = sample.split or split_of_folder(sample.image) or listed.get(sample.image) or listed.get(name)
        copy = _ROBOFLOW_COPY.fullmatch(name)
        group = sample.group or (copy[1] if copy else "")
        yield sample if (split, group) == (sample.split, sample.group) else replace(sample, split=split, group=group)


def is_split_list(name: str) -> bool:
    return stem(name) in _SPLIT_NAMES


def _listed_splits(files: Files, pictures: Collection[str]) -> dict[str, Split]:
    """By each picture's stem, or by its path where several of these pictures have that stem."""
    namesakes = Counter(map(stem, pictures))
    listed = {}
    for name in filter(is_split_list, files.label_files(".txt")):
        with files.attempt(name):
            for line, text in files.lines(name):
                path = text.replace("\\", "/")
                key = stem(path) if is_picture(path) else base_name(path).casefold()
                with files.attempt(name, line):
                    listed[files.find_picture(path, name) if namesakes[key] > 1 else key] = _SPLIT_NAMES[stem(name)]
    return listed
