"""Telling the plates from the other objects in a general detection format."""

import re
from collections.abc import Collection
from typing import NamedTuple

from platewise.datasets.formats.files import Files
from platewise.datasets.formats.values import looks_like_registration
from platewise.errors import DataError

_PLATE_WORD = re.compile(
    r"plate|licen[cs]e|(?<![a-z])(lp|plat)(?![a-z])|pla[ck]a|plaque|matr[ií]cula|kennzeichen|kenteken|targa|bien.?so|车牌",
    re.IGNORECASE,
)


class PlateClasses(NamedTuple):
    names: Collection[str]
    are_texts: bool = False
    """Some labellers type each plate's text where the class belongs."""

    def text(self, name: str) -> str:
        return name if self.are_texts and not _PLATE_WORD.search(name) else ""


def plate_classes(files: Files, used: Collection[str]) -> PlateClasses:
    """Choose among the class names that the labels use. Raises DataError if that would be a guess."""
    listed = ", ".join(sorted(used)[:40])
    if files.classes:
        if missing := set(files.classes) - set(used):
            raise DataError(f"{files.store.describe('')}: no object has the class {min(missing)}; there are {listed}")
        return PlateClasses(set(files.classes))
    named = {name for name in used if _PLATE_WORD.search(name)}
    texts = {name for name in used if looks_like_registration(name)} - named
    # A few names such as class0 and class1 are not registrations.
    if 2 * len(texts) > len(used) and len({re.sub(r"\d", "", name) for name in texts}) > 1:
        return PlateClasses(named | texts, are_texts=True)
    if named or len(used) <= 1:
        return PlateClasses(named or set(used))
    cause = f" ({files.faults[0]})" if files.faults else ""  # perhaps in the file that names the classes
    raise DataError(
        f"{files.store.describe('')}: cannot tell which of the classes {listed} are plates{cause}; "
        "name them with --classes"
    )
