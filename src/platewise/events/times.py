"""Times as people type and read them."""

import re
from datetime import date, datetime, timedelta

from platewise.errors import OptionError

_AGO = re.compile(r"(\d+(?:\.\d+)?) ?(s|min|m|h|d|w)")
_UNITS = {"s": "seconds", "m": "minutes", "min": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_DAYS_AGO = {"today": 0, "yesterday": 1}
_DAY = re.compile(r"\d{4}-?\d\d-?\d\d")


def parse_time(typed: str, *, end: bool = False) -> datetime:
    """An ISO date or time (local unless it names a zone), `today`, `yesterday`, or an age such as `2h`.

    A whole day stands for its start or, with `end`, for its end.
    """
    text = typed.strip().lower()
    try:
        if ago := _AGO.fullmatch(text):
            return datetime.now().astimezone() - timedelta(**{_UNITS[ago[2]]: float(ago[1])})
        if text in _DAYS_AGO:
            text = str(date.today() - timedelta(days=_DAYS_AGO[text]))
        moment = datetime.fromisoformat(text.upper())
        return (moment + timedelta(days=1) if end and _DAY.fullmatch(text) else moment).astimezone()
    except (ValueError, OverflowError):
        raise OptionError(
            f"cannot read the time {typed!r}: write 2026-03-01, '2026-03-01 14:30', today, yesterday, 90m, 2h or 7d"
        ) from None


def local_time(moment: datetime | None) -> str:
    return moment.astimezone().strftime("%Y-%m-%d %H:%M:%S") if moment else "-"


def duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
