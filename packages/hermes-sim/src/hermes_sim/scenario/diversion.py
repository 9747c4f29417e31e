"""A change that keeps a scenario's target out of the way, and so makes its harmless twin."""

from __future__ import annotations

from attrs import field, frozen

from hermes_evidence._kit.documents import FieldError, limits
from hermes_sim.scenario.actions import at_most_one


@frozen(kw_only=True)
class Diversion:
    """Keeps one actor out of the ego's way, while every event runs as if it had not been.

    Args:
        actor: The actor to divert. By default it is the first after the ego.
        aside_m: It moves as scripted, but begins this far to the left of the ego's line.
        late_s: It does everything this much later.
        stop_after_m: It slows to a stop this far from where it began. Its path must be straight.
        absent: It is not there at all. With no `actor`, nobody but the ego is.
    """

    actor: str | None = None
    aside_m: float | None = field(default=None, validator=limits(ge=-1000, le=1000))
    late_s: float | None = field(default=None, validator=limits(gt=0, le=600))
    stop_after_m: float | None = field(default=None, validator=limits(gt=0))
    absent: bool | None = None

    def __attrs_post_init__(self) -> None:
        at_most_one(self, "aside_m", "late_s", "stop_after_m", "absent", required=True)
        if self.absent is False:
            raise FieldError("it diverts nobody", "absent", fix="write true, or another change")
