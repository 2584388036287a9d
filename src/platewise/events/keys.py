"""The forms of a plate's text that matching works on."""

from platewise.text.spelling import edit_distance, fold, normalise

_SHORTEST_NEAR_KEY = 5  # shorter plates are one character away from too many others
_SIGN_BITS = 47  # a prime that gives each digit and Latin capital a bit of its own; SQLite stores it in six bytes


def plate_key(typed: str) -> str:
    """The same for all spellings of a plate: any case and separators, O or 0, I or 1."""
    return fold(normalise(typed))


def is_near(known: str, read: str) -> bool:
    """Whether the key `read` is `known` with one character wrong, missing or extra."""
    half = len(read) // 2  # one edit leaves one half of a text as it was, which is quick to test
    similar = known.startswith(read[:half]) or known.endswith(read[half:])
    return similar and len(known) >= _SHORTEST_NEAR_KEY and edit_distance(known, read) == 1


def signs(key: str) -> int:
    """A bit for each character. A key can match a pattern only if it has all of the pattern's bits."""
    return sum({1 << ord(char) % _SIGN_BITS for char in key})
