"""Writing text into CSV files that people open in spreadsheets."""

import re

# What a spreadsheet would run as a formula, or turn into a number (0123, 12E34), a date (12-34, MAR12) or TRUE.
_MONTH = "(?:JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC)(?:UARY|RUARY|CH|IL|E|Y|UST|T|TEMBER|OBER|EMBER)?"
_REINTERPRETED = re.compile(
    rf"\s*[=+\-@].*|[\t\r'].*|[\d .,:/-]+(?:E[+-]?\d+|[AP]M)?|(?=.*\d)[\d ./-]*{_MONTH}[\d ./-]*|TRUE|FALSE",
    re.IGNORECASE | re.DOTALL,
)


def as_cell(text: str) -> str:
    """Put an apostrophe before any text that a spreadsheet would not leave as it is."""
    return f"'{text}" if _REINTERPRETED.fullmatch(text) else text
