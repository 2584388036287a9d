"""Types of options that take a number within limits."""

import argparse
import math
from collections.abc import Callable


def number(kind: type, rule: str, allowed: Callable[[float], bool]) -> Callable[[str], float]:
    def number(text: str) -> float:
        value = kind(text)
        if not (allowed(value) and math.isfinite(value)):
            raise argparse.ArgumentTypeError(f"must be {rule}, not {text}")
        return value

    return number


positive = number(float, "above 0", lambda x: x > 0)
not_negative = number(float, "0 or more", lambda x: x >= 0)
share = number(float, "from 0 to 1", lambda x: 0 <= x <= 1)
part = number(float, "0 or more, and below 1", lambda x: 0 <= x < 1)
count = number(int, "1 or more", lambda x: x >= 1)
whole = number(int, "0 or more", lambda x: 0 <= x < 2**63)
