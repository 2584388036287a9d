"""CCPD: the box, the corners and the text are in each photo's name."""

import re
from collections.abc import Iterator

from platewise.datasets.faults import LabelError
from platewise.datasets.formats.files import Files, stem
from platewise.datasets.formats.values import plate_label, points
from platewise.datasets.sample import PlateLabel, Sample

_PROVINCES = "皖沪津渝冀晋蒙辽吉黑苏浙京闽赣鲁豫鄂湘粤桂琼川贵云藏陕甘青宁新警学"
_LETTERS = "ABCDEFGHJKLMNPQRSTUVWXYZ"
_SIGNS = _LETTERS + "0123456789"
# Some hosts do not allow & in names, and put _ there.
_POINT = r"\d{1,5}[&_]\d{1,5}"
_NAME = re.compile(
    rf"[^-]+-[^-]+-(?P<box>{_POINT}_{_POINT})-(?P<corners>{_POINT}(?:_{_POINT}){{3}})-(?P<signs>\d\d?(?:_\d\d?){{6,7}})-.+"
)
_SUBSET = re.compile(r"(?:^|/)ccpd_([a-z]+)/", re.IGNORECASE)
_WITHOUT_PLATES = "np"
_WITH_TRAINING_PHOTOS = {"base", "green"}


def recognises(files: Files) -> bool:
    return 2 * sum(bool(_NAME.fullmatch(stem(name))) for name in files.pictures) > len(files.pictures)


def read(files: Files) -> Iterator[Sample]:
    own_subset = _subset(f"{files.store.path.stem}/")
    for picture in files.pictures:
        with files.attempt(picture):
            subset = _subset(picture)
            plates = () if _WITHOUT_PLATES in (subset, own_subset) else (_plate(stem(picture)),)
            for_testing = subset and subset not in _WITH_TRAINING_PHOTOS
            yield Sample(
                files.store,
                picture,
                plates,
                crop=False,
                script="han",
                split="test" if for_testing else None,
                subset=subset or own_subset,
            )


def _subset(path: str) -> str:
    found = _SUBSET.findall(path.replace("/", "//"))  # the innermost folder counts
    return found[-1].lower() if found else ""


def _plate(name: str) -> PlateLabel:
    if not (fields := _NAME.fullmatch(name)):
        raise LabelError("the name does not have CCPD's seven fields")
    box, corners, signs = ([int(value) for value in re.split("[&_]", field)] for field in fields.groups())
    tables = [_PROVINCES, _LETTERS, *[_SIGNS] * (len(signs) - 2)]
    if any(index > len(table) for index, table in zip(signs, tables, strict=True)):
        raise LabelError("a character's number in the name is beyond CCPD's tables")
    # The index just past a table means "no character".
    text = "".join(table[index : index + 1] for index, table in zip(signs, tables, strict=True))
    bottom_right, bottom_left, top_left, top_right = points(corners)
    return plate_label(box, [top_left, top_right, bottom_right, bottom_left], text)
