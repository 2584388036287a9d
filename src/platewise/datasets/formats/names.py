"""The text in each picture's name: `AB123CD.jpg`, and `AB123CD_2.jpg` or `AB123CD (2).jpg` for more of that plate."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator

from platewise.datasets.formats.files import Files, base_name
from platewise.datasets.formats.values import looks_like_registration, registration
from platewise.datasets.sample import Sample
from platewise.text.spelling import normalise

_COPY_MARK = re.compile(r"(?:\s*\(\d+\)| - Copy| copy(?: \d+)?)+$|(?<=\S{5})_\d{1,2}$")
_MIN_PICTURES = 3
_MIN_SHARE = 0.8


def recognises(files: Files) -> bool:
    """Names are taken as texts only if they are unlike counters (`IMG_0001`, `car17`) and hashes (`3fa9c2`)."""
    texts = {normalise(_text(name)) for name in files.pictures}
    plausible = [text for text in texts if looks_like_registration(text)]
    if len(plausible) < max(_MIN_SHARE * len(texts), _MIN_PICTURES):
        return False
    letters = Counter(re.sub(r"\d", "", text) for text in plausible)
    hashes = all(re.fullmatch(r"[0-9A-F]+", text) for text in plausible)
    # Counters come in long runs with the same letters; among registrations most sets of letters are rare.
    in_runs = sum(count for count in letters.values() if count > max(len(plausible) / 10, 2))
    return not hashes and 2 * in_runs < len(plausible)


def read(files: Files) -> Iterator[Sample]:
    for picture in files.pictures:
        with files.attempt(picture):
            text = registration(_text(picture))
            yield Sample(files.store, picture, labelled=False, unplaced_texts=(text,) if text else ())


def _text(name: str) -> str:
    text = posixpath.splitext(base_name(name))[0]
    bare = _COPY_MARK.sub("", text)
    # In AB_CDE_12 the last digits are the registration's own.
    return bare if any(map(str.isdigit, bare)) or "_" not in text else text
