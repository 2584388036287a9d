"""The signs that readers know, and their classes."""

import re
import string
from collections.abc import Iterable
from functools import cached_property

LATIN = string.digits + string.ascii_uppercase
UMLAUTS = "ÄÖÜ"
FOREIGN = "?"
"""Stands for a run of signs from a script that the reader does not know."""
HANZI = "京津沪渝冀豫云辽黑湘皖鲁新苏浙赣鄂桂甘晋蒙陕吉闽贵粤青藏川宁琼学警挂港澳"
BANGLA_DIGITS = "০১২৩৪৫৬৭৮৯"
BANGLA_LETTERS = "অইউএকখগঘঙচছজঝটঠডঢতথদনপফবভমযরলশসহ"
BANGLA_WORDS = tuple(
    """
    মেট্রো ঢাকা চট্ট খুলনা রাজ সিলেট বরিশাল রংপুর কুমিল্লা গাজীপুর যশোর বগুড়া ফেনী পাবনা ময়মনসিংহ
    নারায়ণগঞ্জ টাঙ্গাইল ফরিদপুর দিনাজপুর কুষ্টিয়া নোয়াখালী চট্টগ্রাম রাজশাহী গোপালগঞ্জ কিশোরগঞ্জ
    মাদারীপুর মানিকগঞ্জ মুন্সিগঞ্জ নরসিংদী রাজবাড়ী শরীয়তপুর বান্দরবান ব্রাহ্মণবাড়িয়া চাঁদপুর
    কক্সবাজার খাগড়াছড়ি লক্ষ্মীপুর রাঙ্গামাটি জয়পুরহাট নওগাঁ নাটোর চাঁপাইনবাবগঞ্জ সিরাজগঞ্জ বাগেরহাট
    চুয়াডাঙ্গা ঝিনাইদহ মাগুরা মেহেরপুর নড়াইল সাতক্ষীরা বরগুনা ভোলা ঝালকাঠি পটুয়াখালী পিরোজপুর হবিগঞ্জ
    মৌলভীবাজার সুনামগঞ্জ গাইবান্ধা কুড়িগ্রাম লালমনিরহাট নীলফামারী পঞ্চগড় ঠাকুরগাঁও জামালপুর নেত্রকোণা
    শেরপুর
    """.split()  # noqa: SIM905
)
"""The word "metro" and the place names. Each is one class: its letters join, so they have no columns of their own."""

BLANK = 0


class Alphabet:
    """A reader's tokens. Class 0 is the CTC blank, and class `i` is `tokens[i - 1]`."""

    def __init__(self, tokens: Iterable[str]) -> None:
        self.tokens = tuple(tokens)
        self._classes = {token: i for i, token in enumerate(self.tokens, 1)}

    def split(self, text: str) -> list[str]:
        """Cut a text into tokens, longest first. A character that is not in the alphabet stands alone."""
        return self._splitter.findall(text)

    def encode(self, text: str) -> list[int]:
        """Raises KeyError for a character that is not in the alphabet."""
        return [self._classes[token] for token in self.split(text)]

    def decode(self, classes: Iterable[int]) -> str:
        return "".join(self.tokens[i - 1] for i in classes)

    @cached_property
    def _splitter(self) -> re.Pattern[str]:
        words = sorted((token for token in self.tokens if len(token) > 1), key=len, reverse=True)
        return re.compile("|".join([*map(re.escape, words), "."]), re.DOTALL)
