"""An index for wildcards: every event's key again, packed into blocks of lines.

A regular expression gets through these some five times as fast as SQLite tests GLOB row by row.
"""

import re
from collections.abc import Iterable, Iterator
from sqlite3 import Connection

_BLOCK_ROWS = 256


def add(sql: Connection, number: int, key: str) -> None:
    sql.execute(
        """INSERT INTO key_blocks VALUES (:block, char(10) || :line)
           ON CONFLICT (block) DO UPDATE SET keys = keys || :line""",
        {"block": number // _BLOCK_ROWS, "line": f"{key}\n"},
    )


def refresh(sql: Connection, numbers: Iterable[int]) -> None:
    """Pack the blocks of these events again, after they have changed or gone."""
    for block in {number // _BLOCK_ROWS for number in numbers}:
        sql.execute("DELETE FROM key_blocks WHERE block = ?", [block])
        sql.execute(
            """INSERT INTO key_blocks SELECT :block, char(10) || group_concat(key, char(10)) || char(10)
               FROM events WHERE number BETWEEN :first AND :last GROUP BY NULL""",
            {"block": block, "first": block * _BLOCK_ROWS, "last": (block + 1) * _BLOCK_ROWS - 1},
        )


def candidates(sql: Connection, pattern: str) -> Iterator[str]:
    """The key of each event that matches the pattern, and of a few that are too short for its leading `?`s."""
    expression = _expression(pattern)
    for (keys,) in sql.execute("SELECT keys FROM key_blocks"):
        for match in expression.finditer(keys):
            yield keys[keys.rfind("\n", 0, match.end()) + 1 : match.end()]


def _expression(pattern: str) -> re.Pattern[str]:
    """Its matches end where a line does. It starts with a plain character, for which `re` has a quick search."""
    rest = pattern.lstrip("*?")
    floats = bool(rest) and "*" in pattern.removesuffix(rest)
    first, *others = (re.escape(part).replace(r"\?", ".") for part in (rest if floats else pattern).split("*"))
    # Atomic groups keep a pattern with many stars from trying every way to share a key among them.
    middle = "".join(f"(?>.*?{part})" for part in others[:-1])
    last = f".*{others[-1]}" if others else ""
    return re.compile(("" if floats else "\n") + f"{first}{middle}{last}(?=\n)")
