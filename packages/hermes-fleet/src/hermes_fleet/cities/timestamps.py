"""Times as files spell them, and the local clock on which a day is simulated."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from dateutil import parser

from hermes_evidence._kit.documents import FieldError
from hermes_fleet.arrays import Ints, Mask
from hermes_fleet.scenario.periods import DAY_S

# SAID_UTC is a Unix time or one marked UTC, which some publishers use for the local clock.
MISSING, UNREADABLE, LOCAL, INSTANT, SAID_UTC, UNDATED = range(6)
BLANKS = frozenset({"", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "-", "\\n"})
EPOCH = date(1970, 1, 1)
LAST_S = 200 * 365 * DAY_S

_STAMP = re.compile(
    r"(?:(.{6,30}?)[t\s,_]+)?(\d\d?):([0-5]\d)(?::([0-5]\d)(?:[.,]\d+)?)?"
    r"\s*(?:([ap])\.?m\.?)?\s*(z|utc|gmt)?(?:([+-])([01]\d):?([0-5]\d)?)?"
)
_UNIX = re.compile(r"(\d{9,10})(?:\d{3}|[.,]\d+)?")
_YEAR_FIRST = re.compile(r"\d{4}\W+\d\d?\W+\d\d?|\d{8}")
_UNORDERED = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)\b")
_OFFSETS_CHANGE_S = 900


class Stamps(NamedTuple):
    """Seconds since 1970 on the clock that `kind` names; for UNDATED, since midnight."""

    seconds: Ints
    kind: Ints


class LocalTimes(NamedTuple):
    """On the local clock and in UTC; and the local times that a clock change skips or repeats.

    `otherwise_s` is the local time if what is said to be UTC is taken in the other way.
    """

    local_s: Ints
    utc_s: Ints
    skipped: Mask
    repeated: Mask
    otherwise_s: Ints


class _English(parser.parserinfo):
    def convertyear(self, year: int, century_specified: bool = False) -> int:
        """By POSIX's rule. dateutil's own depends on today's date."""
        return year if century_specified or year > 99 else year + (2000 if year < 69 else 1900)


class StampReader:
    """`find_order` is asked, with the text, only about a date such as 01/02/2024.

    dateutil is slow, so it is given each date once, and never the time of day.
    """

    def __init__(self, find_order: Callable[[str], str]) -> None:
        self._find_order = find_order
        self._order: str | None = None
        self._language = _English()
        self.day_of = functools.lru_cache(maxsize=4096)(self._day_of)

    def read(self, texts: Iterable[str]) -> Stamps:
        seconds, kind = np.array([self._stamp(text.lower()) for text in texts], np.int64).T
        return Stamps(seconds, kind)

    def _stamp(self, text: str) -> tuple[int, int]:
        if not (match := _STAMP.fullmatch(text)):
            if unix := _UNIX.fullmatch(text):
                return int(unix[1]), SAID_UTC
            return 0, MISSING if text in BLANKS else UNREADABLE
        day, hours, minutes, seconds, half, utc, sign, zone_hours, zone_minutes = match.groups()
        days = self.day_of(day) if day else 0
        if days is None or int(hours) > (12 if half else 24) or (not day and (utc or sign)):
            return 0, UNREADABLE
        hour = int(hours) % 12 + 12 * (half == "p") if half else int(hours)
        time_s = days * DAY_S + hour * 3600 + int(minutes) * 60 + int(seconds or 0)
        if sign and (offset_s := int(zone_hours) * 3600 + int(zone_minutes or 0) * 60):
            return time_s - int(f"{sign}1") * offset_s, INSTANT
        return time_s, SAID_UTC if utc or sign else LOCAL if day else UNDATED

    def _day_of(self, text: str) -> int | None:
        """Days since 1970."""
        try:
            return (self._date(text) - EPOCH).days
        except FieldError:
            raise
        except (ValueError, OverflowError):
            return None

    def _date(self, text: str) -> date:
        if match := _UNORDERED.fullmatch(text):
            self._order = self._order or self._find_order(text)
            part = dict(zip(self._order, map(int, match.group(1, 3, 4)), strict=True))
            return date(part["y"] + 2000 * (part["y"] < 100), part["m"], part["d"])
        words = re.findall(r"\w+", text)
        if not (_YEAR_FIRST.fullmatch(text) or any(map(self._language.month, words))):
            raise ValueError(text)  # dateutil would guess which number is the month.
        # It takes what is missing from the default, so that two defaults show whether anything is.
        first, second = (
            parser.parse(" ".join(words), self._language, default=datetime(year, month, day))
            for year, month, day in ((2000, 1, 1), (2004, 3, 20))
        )
        if first != second or first.tzinfo or first.time() != time.min:
            raise ValueError(text)
        return first.date()


def order_shown_by(texts: Iterable[str]) -> str | None:
    """The order of day and month, from the first date that can be read in only one way."""
    for match in filter(None, map(_UNORDERED.match, texts)):
        first, second = int(match[1]), int(match[3])
        if first <= 12 < second:
            return "mdy"
        if len(match[4]) == 4 and (first > 12 or match[2] == "."):
            return "dmy"
    return None


def localize(
    stamps: Stamps, zone: ZoneInfo | None, *, written_in_utc: bool, utc_is_local: bool
) -> LocalTimes:
    seconds = np.clip(stamps.seconds, 0, LAST_S)
    said_utc, unmarked = stamps.kind == SAID_UTC, stamps.kind == LOCAL
    is_instant = (stamps.kind == INSTANT) | (written_in_utc & unmarked)
    is_instant |= said_utc & (not utc_is_local)
    if zone is None:
        if is_instant.any():
            why = "its times are in UTC or have offsets, and the city's own clock is not known"
            fix = "add --timezone, such as America/New_York, or --local-clock if they are local"
            raise FieldError(why, fix=fix)
        return LocalTimes(seconds, seconds, is_instant, is_instant, seconds)
    steps, step = np.unique(seconds // _OFFSETS_CHANGE_S, return_inverse=True)
    offsets = np.array([_offsets_s(s * _OFFSETS_CHANGE_S, zone) for s in steps.tolist()])
    of_instant, before, after = offsets[step].T
    is_local = (unmarked | said_utc) & ~is_instant
    return LocalTimes(
        seconds + of_instant * is_instant,
        seconds - before * is_local,
        is_local & (before < after),
        is_local & (before > after),
        seconds + of_instant * (is_instant ^ said_utc),
    )


def clock_changes(day: date, zone: ZoneInfo) -> bool:
    start_s = (day - EPOCH).days * DAY_S
    return _offsets_s(start_s - 1, zone)[1] != _offsets_s(start_s + DAY_S - 1, zone)[2]


def _offsets_s(seconds: int, zone: ZoneInfo) -> list[int]:
    """From UTC: taking it as an instant, and as the first and the second local time so named."""
    instant = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)
    moments = instant.astimezone(zone), *(instant.replace(tzinfo=zone, fold=f) for f in (0, 1))
    return [int((moment.utcoffset() or timedelta()).total_seconds()) for moment in moments]
