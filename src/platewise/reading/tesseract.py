"""The reader `tesseract`: the Tesseract program, in English and Bangla."""

import csv
import math
import os
import string
import subprocess
from collections import defaultdict
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from platewise.errors import ModelError
from platewise.imaging.geometry import Quad
from platewise.imaging.ink import as_print
from platewise.imaging.picture import Picture
from platewise.reading.cropping import crop_plate
from platewise.reading.protocols import Reading
from platewise.text.alphabet import BANGLA_DIGITS, FOREIGN
from platewise.text.hypothesis import Hypothesis
from platewise.text.spelling import normalise

ENGLISH, BANGLA = "eng", "ben"
INSTALL_HINT = "on Debian or Ubuntu: apt install tesseract-ocr tesseract-ocr-ben"
PAGE_AREA, PAGE_MARGIN, PAGE_BORDER = 200 * 64, (0.02, 0.04), 8  # makes signs about 30 pixels tall, as Tesseract likes
LEAST_ASPECT, MOST_ASPECT = 0.5, 8
# Tesseract rates the signs that it saw, and knows nothing of those that it lost, so no read of its counts as sure.
TRUST, LEAST_WORD_CONFIDENCE = 0.8, 0.1
SURELY_ENGLISH = 0.7 * TRUST
LEAST_BANGLA_DIGITS = 4
SECONDS_TO_START, SECONDS_PER_PAGE = 60, 5  # far more than it needs

Page = NDArray[np.uint8]


class TesseractReader:
    def __init__(self) -> None:
        installed = _run(["--list-langs"]).splitlines()
        if missing := [language for language in (ENGLISH, BANGLA) if language not in installed]:
            raise ModelError(f"tesseract: its language data for {' and '.join(missing)} is missing; {INSTALL_HINT}")

    def read(self, plates: Sequence[tuple[Picture, Quad]]) -> list[Reading]:
        """Each plate is read in one script. Given both languages at once, Tesseract would mix them word by word."""
        pages = [_page(picture, quad) for picture, quad in plates]
        best = _recognise(pages, ENGLISH)
        doubtful = [index for index, english in enumerate(best) if english.probability < SURELY_ENGLISH]
        for index, bangla in zip(doubtful, _recognise([pages[index] for index in doubtful], BANGLA), strict=True):
            is_registration = sum(char in BANGLA_DIGITS for char in bangla.text) >= LEAST_BANGLA_DIGITS
            if is_registration and bangla.probability > best[index].probability:
                best[index] = bangla
        return [Reading([hypothesis] if hypothesis.text else []) for hypothesis in best]


def _page(picture: Picture, quad: Quad) -> Page:
    aspect = np.clip(math.dist(quad[0], quad[1]) / max(math.dist(quad[0], quad[3]), 1), LEAST_ASPECT, MOST_ASPECT)
    size = round(math.sqrt(PAGE_AREA * aspect)), round(math.sqrt(PAGE_AREA / aspect))
    return as_print(crop_plate(picture, quad, size, PAGE_MARGIN), PAGE_BORDER)


def _recognise(pages: Sequence[Page], language: str) -> list[Hypothesis]:
    """Starting the program costs more than a plate does, so all go to one process, as one TIFF that is never a file."""
    if not pages:
        return []
    settings = ["--psm", "6", "-c", "tessedit_do_invert=0", "-c", "tessedit_create_tsv=1"]  # 6: one block of rows
    if language == BANGLA:  # its data has both kinds of digit, and would write 8 for ৪
        settings += ["-c", f"tessedit_char_blacklist={string.digits}"]
    table = _run(["stdin", "stdout", "-l", language, *settings], pages)
    rows: list[dict[str, str]] = [defaultdict(str) for _ in pages]
    confidences: list[list[float]] = [[] for _ in pages]
    for word in csv.DictReader(table.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE):
        if text := normalise(word["text"] or "").replace(FOREIGN, ""):
            page = int(word["page_num"]) - 1
            rows[page][f"{word['par_num']}.{word['line_num']}"] += text
            confidences[page] += [max(float(word["conf"]) / 100, LEAST_WORD_CONFIDENCE)] * len(text)
    return [
        Hypothesis(tuple(texts.values()), TRUST * sum(of_signs) / max(len(of_signs), 1))
        for texts, of_signs in zip(rows, confidences, strict=True)
    ]


def _run(arguments: Sequence[str], pages: Sequence[Page] = ()) -> str:
    try:
        finished = subprocess.run(
            ["tesseract", *arguments],
            input=cv2.imencodemulti(".tif", pages)[1].tobytes() if pages else b"",
            capture_output=True,
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},  # its threads only slow such small pages down
            timeout=SECONDS_TO_START + SECONDS_PER_PAGE * len(pages),
            check=False,
        )
    except FileNotFoundError:
        raise ModelError(f"tesseract: the program is not installed, or not on the PATH; {INSTALL_HINT}") from None
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ModelError(f"tesseract: cannot be run ({error})") from error
    if finished.returncode:
        cause = " ".join(finished.stderr.decode(errors="replace").split())[-300:]
        raise ModelError(f"tesseract: failed with status {finished.returncode} ({cause})")
    return finished.stdout.decode(errors="replace")
