"""Choosing days by date and by weekday."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import date

from hermes_evidence._kit.documents import FieldError
from hermes_evidence._kit.errors import suggest

_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_WEEKDAYS = {spelling: {n} for n, name in enumerate(_NAMES) for spelling in (name, name[:3])}
_WEEKDAYS |= {"weekdays": {0, 1, 2, 3, 4}, "weekend": {5, 6}}


class DayFilter:
    """A date is `2024-01-17` or `2024-01-08..2024-01-12`. An empty list allows every day."""

    def __init__(self, dates: Iterable[str] = (), weekdays: Iterable[str] = ()) -> None:
        self.ranges = [_range(text) for text in dates]
        self.weekdays: set[int] = set()
        for name in weekdays:
            if (days := _WEEKDAYS.get(name.strip().lower())) is None:
                fix = suggest(name, _WEEKDAYS)
                raise FieldError(f"{name!r} is not a day of the week", "weekdays", fix=fix)
            self.weekdays |= days

    def holds(self, day: date) -> bool:
        in_range = not self.ranges or any(first <= day <= last for first, last in self.ranges)
        return in_range and (not self.weekdays or day.weekday() in self.weekdays)


def _range(text: str) -> tuple[date, date]:
    first, _, last = (part.strip() for part in text.partition(".."))
    try:
        return date.fromisoformat(first), date.fromisoformat(last or first)
    except ValueError:
        fix = "write 2024-01-17, or 2024-01-08..2024-01-12"
        raise FieldError(f"{text!r} is not a date", "dates", fix=fix) from None
