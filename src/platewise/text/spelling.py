"""Comparing registrations as people type them."""

import unicodedata

from platewise.text.alphabet import FOREIGN


def normalise(typed: str) -> str:
    """Spell a registration as readers do: in capitals, without spaces, dashes or other separators."""
    text = unicodedata.normalize("NFKC", typed).upper()
    # Marks are kept because Bangla's vowel signs are marks.
    return "".join(char for char in text if char == FOREIGN or unicodedata.category(char)[0] in "LMN")


def fold(text: str) -> str:
    """Take O as 0 and I as 1, which many plate fonts draw alike."""
    return text.replace("O", "0").replace("I", "1")


def edit_distance(a: str, b: str) -> int:
    """The fewest insertions, deletions and substitutions that turn one text into the other."""
    above = list(range(len(b) + 1))
    for i, char_a in enumerate(a, 1):
        row = [i]
        for j, char_b in enumerate(b):
            row.append(min(above[j] + (char_a != char_b), above[j + 1] + 1, row[j] + 1))
        above = row
    return above[-1]
