"""The three ways in which `platewise read` prints plates."""

import json
import unicodedata
from collections.abc import Iterable, Sequence

from platewise.cli.csv_output import VEHICLE_COLUMNS, csv_header, csv_line, vehicle_cells
from platewise.cli.progress import say
from platewise.results import Plate


class JsonOutput:
    def plates(self, source: str, plates: Sequence[Plate]) -> None:
        self._line({"source": source, "plates": [plate.to_dict() for plate in plates]})

    def error(self, source: str, error: str) -> None:
        self._line({"source": source, "error": error})

    def _line(self, fields: dict[str, object]) -> None:
        say(json.dumps(fields, ensure_ascii=False))


class CsvOutput:
    """One row per plate, and one for each picture that has none."""

    COLUMNS = ("source", "text", "formatted", "region", "confidence", "score", "x0", "y0", "x1", "y1", "error")

    def __init__(self, with_vehicles: bool = False) -> None:
        self._columns = (*self.COLUMNS, *(VEHICLE_COLUMNS if with_vehicles else ()))
        say(csv_header(self._columns))

    def plates(self, source: str, plates: Sequence[Plate]) -> None:
        for plate in plates:
            fields = plate.to_dict()
            fields |= vehicle_cells(fields)
            self._row(source=source, **fields, **dict(zip(("x0", "y0", "x1", "y1"), fields["box"], strict=True)))
        if not plates:
            self._row(source=source)

    def error(self, source: str, error: str) -> None:
        self._row(source=source, error=error)

    def _row(self, **fields: object) -> None:
        say(csv_line(map(fields.get, self._columns)))


class TableOutput:
    """For people. Rows are printed as they come, so the columns' widths are fixed first."""

    _MOST_SOURCE_WIDTH = 60

    def __init__(self, sources: Iterable[str], boxes_only: bool, with_vehicles: bool = False) -> None:
        self._boxes_only, self._with_vehicles = boxes_only, with_vehicles
        self._source_width = min(max(map(_width, ["source", *sources])), self._MOST_SOURCE_WIDTH)
        self._row("source", "plate", "score" if boxes_only else "confidence", "box", "vehicle")

    def plates(self, source: str, plates: Sequence[Plate]) -> None:
        for plate in plates:
            box = " ".join(f"{value:.0f}" for value in plate.box)
            kind = plate.vehicle.kind if plate.vehicle else ""
            if self._boxes_only:
                self._row(source, "(not read)", f"{plate.score:.2f}", box, kind)
            else:
                self._row(source, plate.formatted or "(unreadable)", f"{plate.confidence:.2f}", box, kind)
        if not plates:
            self._row(source, "(no plate)", "", "")

    def error(self, source: str, error: str) -> None:
        self._row(source, "(error)", "", "")

    def _row(self, source: str, text: str, figure: str, box: str, kind: str = "") -> None:
        shown = source if source.isprintable() else ascii(source)  # a file's name must not steer the terminal
        vehicle = f"{kind:10}  " if self._with_vehicles else ""
        say(f"{_padded(shown, self._source_width)}  {_padded(text, 14)}  {figure:>10}  {vehicle}{box}".rstrip())


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else unicodedata.category(char) != "Mn" for char in text)


def _padded(text: str, width: int) -> str:
    return text + " " * (width - _width(text))
