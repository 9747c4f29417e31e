"""The experiment document: a claim, written down before there is any result."""

from __future__ import annotations

from collections import Counter
from typing import Any, Literal

from attrs import field, frozen

from hermes_evidence import ConfigurationError
from hermes_evidence._kit.documents import FieldError, limits
from hermes_fleet.metrics.measures import Measure, Target
from hermes_fleet.scenario.settings import Settings

DEFAULT_SEEDS = 30
MAX_SEEDS = 2000
MAX_GUARDRAILS = 50


@frozen(kw_only=True)
class Axis:
    """`demand` declares that the arms may meet different requests."""

    parameter: str
    baseline: Any
    candidate: Any
    demand: bool = False


@frozen(kw_only=True)
class Judged(Measure):
    """`better` gives a direction to a metric that the registry calls neutral."""

    better: Literal["lower", "higher"] | None = None

    def __attrs_post_init__(self) -> None:
        Measure.__attrs_post_init__(self)
        direction = self.metric.direction
        if direction == "neutral" and self.better is None:
            why = f"{self.name} is neither better high nor better low"
            raise FieldError(why, "name", fix="add `better: lower` or `better: higher`")
        if direction != "neutral" and self.better not in (None, direction):
            raise FieldError(f"{direction} is better for {self.name}", "better", fix="remove it")

    @property
    def direction(self) -> str:
        return self.better or self.metric.direction


@frozen(kw_only=True)
class Primary(Judged):
    """A difference within `margin`, in the metric's unit, is no difference."""

    margin: float = field(validator=limits(ge=0))


@frozen(kw_only=True)
class Guardrail(Judged):
    max_harm: float = field(validator=limits(ge=0))


@frozen(kw_only=True)
class Interval:
    method: Literal["paired_t", "bootstrap"] = "paired_t"
    confidence: float = field(default=0.95, validator=limits(ge=0.8, le=0.999))


@frozen(kw_only=True)
class SeedRange:
    first: int = field(default=1, validator=limits(ge=0, le=2**62))
    count: int = field(default=DEFAULT_SEEDS, validator=limits(ge=2, le=MAX_SEEDS))


def listed(seeds: SeedRange | tuple[int, ...]) -> tuple[int, ...]:
    if isinstance(seeds, SeedRange):
        return tuple(range(seeds.first, seeds.first + seeds.count))
    return tuple(sorted(seeds))


@frozen(kw_only=True)
class Lesson:
    """What a proxy for a real situation stands for, and what it misses."""

    theme: str
    title: str
    stands_for: str
    misses: str


@frozen(kw_only=True)
class Design:
    """`presets`, then `set`, change both arms. `targets` are limits on the candidate itself.

    With `decided_by: targets` they alone decide, and the difference is only reported.
    """

    kind: Literal["hermes.fleet-experiment"] = "hermes.fleet-experiment"
    schema_version: Literal[1] = 1
    name: str
    question: str
    lesson: Lesson | None = None
    axis: Axis
    primary_metric: Primary
    guardrails: tuple[Guardrail, ...] = ()
    targets: tuple[str, ...] = ()
    decided_by: Literal["difference", "targets"] | None = None
    interval: Interval = field(factory=Interval)
    seeds: SeedRange | tuple[int, ...] = field(factory=SeedRange)
    explored_seeds: SeedRange | tuple[int, ...] = ()
    presets: tuple[str, ...] = ()
    set: dict[str, Any] = field(factory=dict)
    scenario: str | Settings

    def __attrs_post_init__(self) -> None:
        for name in ("name", "question"):
            if not 0 < len(getattr(self, name).strip()) <= 2000:
                raise FieldError("it is empty or too long", name, fix="write 1 to 2000 characters")
        self._check_seeds()
        self._check_guardrails()
        if self.decided_by == "targets" and not self.targets:
            raise FieldError("there are no targets", "decided_by", fix="add one, or remove this")
        for index, target in enumerate(self.targets):
            try:
                Target.parse(target)
            except ConfigurationError as error:
                problem = error.problems[0]
                raise FieldError(problem.why, "targets", index, fix=problem.fix) from None

    def _check_seeds(self) -> None:
        seeds = listed(self.seeds)
        if not 2 <= len(seeds) <= MAX_SEEDS or seeds[0] < 0:
            raise FieldError("it cannot be used", "seeds", fix=f"list 2 to {MAX_SEEDS}, from 0 up")
        seed, times = Counter(seeds).most_common(1)[0]
        if times > 1:
            why = f"seed {seed} is listed {times} times, which would narrow the interval falsely"
            raise FieldError(why, "seeds", fix="list each seed once")
        if seen := sorted(frozenset(seeds).intersection(listed(self.explored_seeds))):
            why = f"seed {seen[0]} was already used to explore"
            raise FieldError(why, "seeds", fix="confirm on seeds that you have not seen")

    def _check_guardrails(self) -> None:
        if len(self.guardrails) + len(self.targets) > MAX_GUARDRAILS:
            raise FieldError(f"there are more than {MAX_GUARDRAILS}, with targets", "guardrails")
        keys = [guardrail.key for guardrail in self.guardrails]
        for index, key in enumerate(keys):
            if key in keys[:index]:
                raise FieldError(f"{key} is guarded twice", "guardrails", index, fix="keep one")

    @property
    def parsed_targets(self) -> list[Target]:
        return [Target.parse(target) for target in self.targets]

    @property
    def measures(self) -> list[Measure]:
        targets = (target.measure for target in self.parsed_targets)
        return [self.primary_metric, *self.guardrails, *targets]
