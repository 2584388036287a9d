"""The forms of a plate's text that matching works on."""

from platewise.text.spelling import edit_distance, fold, normalise

_SHORTEST_NEAR_KEY = 5  # shorter plates are one character away from too many others


def plate_key(typed: str) -> str:
    """The same for all spellings of a plate: any case and separators, O or 0, I or 1."""
    return fold(normalise(typed))


def is_near(known: str, read: str) -> bool:
    """Whether the key `read` is `known` with one character wrong, missing or extra."""
    half = len(read) // 2  # one edit leaves one half of a text as it was, which is quick to test
    similar = known.startswith(read[:half]) or known.endswith(read[half:])
    return similar and len(known) >= _SHORTEST_NEAR_KEY and edit_distance(known, read) == 1
