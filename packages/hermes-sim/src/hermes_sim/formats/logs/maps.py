"""A channel map: which columns of a log hold what, in which units, and measured where."""

from __future__ import annotations

from typing import Any, Literal, TypeVar

import attrs
from attrs import field, frozen

from hermes_evidence._kit.documents import FieldError, limits
from hermes_sim.formats.logs import units
from hermes_sim.scenario.model import Kind

T = TypeVar("T")
SIZES = ("length", "width", "height", "box_ahead", "box_left")
DEFAULT_MAX_GAP_S = 0.3
_PAIRS = (("x", "y"), ("latitude", "longitude"), ("vx", "vy"))
_RIVALS = (
    ("x", "latitude", "gap"),
    ("heading", "compass"),
    ("speed", "vx", "relative_speed", "closing_speed"),
    ("point", "behind_front_m", "box_ahead"),
    ("demand", "braking"),
    ("driver_demand", "driver_braking"),
)


@frozen(kw_only=True)
class Channel:
    """A `column`, or one `value` for the whole log, times `scale`.

    `values` gives a number for each text. `missing` lists the numbers that stand for a blank, and
    `blank` is the number that a blank stands for. With `hold`, a value lasts until the next one.
    """

    column: str | None = None
    value: float | None = None
    unit: str | None = None
    scale: float | None = None
    values: dict[str, float] | None = None
    missing: tuple[float, ...] | None = None
    blank: float | None = None
    hold: bool | None = None

    def __attrs_post_init__(self) -> None:
        if (self.column is None) == (self.value is None):
            raise FieldError("it needs a column or a value, and not both", fix="write column: NAME")


def _check_unit(name: str, channel: Channel) -> None:
    if (dimension := units.DIMENSIONS[name]) is None:
        if channel.unit is not None:
            raise FieldError("a state has no unit", name, "unit", fix="remove it")
    elif not (units.factor(channel.unit or "", dimension) or (name, channel.unit) == _DATES):
        why = f"{channel.unit} is not a unit of it" if channel.unit else "a unit is never guessed"
        known = units.choices(dimension) + [units.DATE] * (name == "time")
        raise FieldError(why, name, "unit", fix=f"write one of {', '.join(known)}")


_DATES = ("time", units.DATE)


@frozen(kw_only=True)
class ActorMap:
    """One actor's columns. With `id`, they hold one actor for each text in that column.

    The logged position is at the `point` of the box, or `behind_front_m` behind its front; and
    `left_m` left of its middle. `parallel` says that an actor with no heading that never moves
    faces the way of the ego. With `absent_when_blank`, a blank is no actor, and not lost data.
    """

    id: str | None = None
    kind: Kind | None = None
    kind_column: str | None = None
    kinds: dict[str, Kind] | None = None
    length_m: float | None = field(default=None, validator=limits(gt=0, le=100))
    width_m: float | None = field(default=None, validator=limits(gt=0, le=100))
    height_m: float | None = field(default=None, validator=limits(gt=0, le=100))
    point: Literal["front", "centre", "center", "rear"] | None = None
    behind_front_m: float | None = field(default=None, validator=limits(ge=-10, le=100))
    left_m: float | None = field(default=None, validator=limits(ge=-10, le=10))
    parallel: bool | None = None
    absent_when_blank: bool | None = None
    x: Channel | None = None
    y: Channel | None = None
    z: Channel | None = None
    latitude: Channel | None = None
    longitude: Channel | None = None
    heading: Channel | None = None
    compass: Channel | None = None
    speed: Channel | None = None
    vx: Channel | None = None
    vy: Channel | None = None
    accel: Channel | None = None
    yaw_rate: Channel | None = None
    gap: Channel | None = None
    offset: Channel | None = None
    relative_speed: Channel | None = None
    closing_speed: Channel | None = None
    length: Channel | None = None
    width: Channel | None = None
    height: Channel | None = None
    box_ahead: Channel | None = None
    box_left: Channel | None = None
    warning: Channel | None = None
    demand: Channel | None = None
    braking: Channel | None = None
    driver_demand: Channel | None = None
    driver_braking: Channel | None = None
    engaged: Channel | None = None
    set_speed: Channel | None = None
    contact: Channel | None = None

    def __attrs_post_init__(self) -> None:
        for name, channel in self.channels.items():
            _check_unit(name, channel)
        for pair in _PAIRS:
            if len(given := self._given(pair)) == 1:
                raise FieldError(f"{' and '.join(pair)} go together", given[0], fix="map both")
        for rivals in _RIVALS:
            if len(given := self._given(rivals)) > 1:
                raise FieldError(f"{given[0]} says the same", given[1], fix="keep one")
        if not self.gap and (given := self._given(("offset", "relative_speed", "closing_speed"))):
            raise FieldError("it needs a gap", given[0], fix="map the gap too")

    def _given(self, names: tuple[str, ...]) -> list[str]:
        return [name for name in names if getattr(self, name) is not None]

    @property
    def channels(self) -> dict[str, Channel]:
        values = attrs.asdict(self, recurse=False).items()
        return {name: value for name, value in values if isinstance(value, Channel)}


@frozen(kw_only=True)
class LogMap:
    """How to read a log. For a format that Hermes knows, give only what is to be added.

    Samples further apart than `max_gap_s` are never joined. `from_s` and `to_s` choose a stretch,
    in seconds from the ego's first sample. `simulated` says that the log is a simulator's own
    state, and `cycle_s` how often its controller decides. `decimal` is a CSV file's decimal mark,
    and `topic` the channel of an MCAP file.
    """

    kind: Literal["hermes.log-map"] = "hermes.log-map"
    schema_version: Literal[1] = 1
    ego: str | None = None
    time: Channel | None = None
    max_gap_s: float | None = field(default=None, validator=limits(gt=0, le=2))
    from_s: float | None = field(default=None, validator=limits(ge=0))
    to_s: float | None = field(default=None, validator=limits(gt=0))
    simulated: bool | None = None
    cycle_s: float | None = field(default=None, validator=limits(gt=0, le=1))
    decimal: Literal[".", ","] | None = None
    topic: str | None = None
    actors: dict[str, ActorMap] = field(factory=dict)

    def __attrs_post_init__(self) -> None:
        if self.time:
            _check_unit("time", self.time)

    def over(self, base: LogMap) -> LogMap:
        """What this map sets, and the rest from `base`."""
        actors = {n: _over(own, base.actors.get(n, own)) for n, own in self.actors.items()}
        return attrs.evolve(_over(self, base), actors=base.actors | actors)


def _over(own: T, base: T) -> T:
    given: Any = own
    under: Any = base
    values = attrs.asdict(given, recurse=False).items()
    merged: T = attrs.evolve(under, **{name: value for name, value in values if value is not None})
    return merged
