"""Time: whole seconds since midnight of the first day."""

from __future__ import annotations

from typing import Any, Literal

from attrs import field, frozen

from hermes_evidence._kit.documents import FieldError, limits

HOUR_S = 3600
DAY_S = 24 * HOUR_S
MAX_TIME_S = 100 * DAY_S


@frozen(kw_only=True)
class Period:
    """From `start_s` up to, but not including, `end_s`."""

    start_s: int = field(validator=limits(ge=0, le=MAX_TIME_S))
    end_s: int = field(validator=limits(ge=0, le=MAX_TIME_S))

    def __attrs_post_init__(self) -> None:
        if self.end_s <= self.start_s:
            fix = "times count from midnight of the first day: 02:00 on the second is `26 h`"
            raise FieldError("it is not after start_s", "end_s", fix=fix)

    def holds(self, time_s: Any) -> Any:
        """For one time or an array of them."""
        return (self.start_s <= time_s) & (time_s < self.end_s)

    def edges(self, until_s: int) -> list[int]:
        return [edge for edge in (self.start_s, self.end_s) if edge < until_s]


@frozen(kw_only=True)
class DailyPeriod:
    """The same hours of every day. It crosses midnight if it ends before it starts."""

    start_s: int = field(validator=limits(ge=0, lt=DAY_S))
    end_s: int = field(validator=limits(ge=0, le=DAY_S))

    def __attrs_post_init__(self) -> None:
        if self.end_s == self.start_s:
            raise FieldError("it equals start_s", "end_s", fix="for a whole day, write 0 and 24 h")

    def holds(self, time_s: Any) -> Any:
        length_s = (self.end_s - self.start_s) % DAY_S or DAY_S
        return (time_s - self.start_s) % DAY_S < length_s

    def edges(self, until_s: int) -> list[int]:
        firsts = {self.start_s, self.end_s % DAY_S}
        return sorted(edge for first in firsts for edge in range(first, until_s, DAY_S))


@frozen(kw_only=True)
class Clock(Period):
    """Requests arrive from start to end. Metrics leave out the first `warmup_s`.

    A `settled` fleet opens as earlier days have left it. With no `opening`, that holds in sweeps
    and experiments, and a single day opens as the scenario is written.
    """

    start_s: int = field(default=0, validator=limits(ge=0, le=MAX_TIME_S))
    warmup_s: int = field(default=0, validator=limits(ge=0))
    opening: Literal["settled", "as_written"] | None = None

    def __attrs_post_init__(self) -> None:
        Period.__attrs_post_init__(self)
        if self.measured_from_s >= self.end_s:
            raise FieldError("it leaves nothing to measure", "warmup_s", fix="shorten it")

    @property
    def measured_from_s(self) -> int:
        return self.start_s + self.warmup_s

    @property
    def cycle_days(self) -> int:
        """After how many days it can start again."""
        return -((self.start_s - self.end_s) // DAY_S)

    @property
    def reopens_s(self) -> int:
        return self.start_s + self.cycle_days * DAY_S


def check_hourly(factors: tuple[float, ...] | None, name: str, *, least: float) -> None:
    if factors is None:
        return
    if len(factors) != 24:
        why = f"expected 24 factors, found {len(factors)}"
        raise FieldError(why, name, fix="write one for each hour from midnight")
    for hour, factor in enumerate(factors):
        if not least <= factor <= 100:
            fix = f"it must be from {least:g} to 100"
            raise FieldError(f"{factor} is out of range", name, hour, fix=fix)


def clock_time(time_s: int) -> str:
    """Such as `07:30`, or `02:00:15 +1d`."""
    days, hours, minutes = time_s // DAY_S, time_s // HOUR_S % 24, time_s // 60 % 60
    seconds = f":{time_s % 60:02}" if time_s % 60 else ""
    return f"{hours:02}:{minutes:02}{seconds}" + (f" +{days}d" if days else "")
