"""The forms of a plate's text that matching works on."""

from platewise.text.spelling import fold, normalise

_SIGN_BITS = 47  # a prime that gives each digit and Latin capital a bit of its own; SQLite stores it in six bytes


def plate_key(typed: str) -> str:
    """The same for all spellings of a plate: any case and separators, O or 0, I or 1."""
    return fold(normalise(typed))


def signs(key: str) -> int:
    """A bit for each character. A key can match a pattern only if it has all of the pattern's bits."""
    return sum({1 << ord(char) % _SIGN_BITS for char in key})
