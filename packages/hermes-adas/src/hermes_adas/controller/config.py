"""The reference controller's configuration. Every default is illustrative."""

from __future__ import annotations

from typing import Literal

from attrs import field, frozen

from hermes_evidence.documents import FieldError, limits


@frozen(kw_only=True)
class Perception:
    """An object counts once seen for `confirm_s`. Input older than `stale_s` starts nothing."""

    confirm_s: float = field(default=0.06, validator=limits(ge=0, le=5))
    stale_s: float = field(default=0.5, validator=limits(ge=0, le=60))
    side_margin_m: float = field(default=0.2, validator=limits(ge=0, le=20))
    steering_preview_s: float = field(default=0.4, validator=limits(ge=0, le=3))


@frozen(kw_only=True)
class Fcw:
    """Each warning comes this long before partial braking would, at any speed."""

    enabled: bool = True
    advisory_lead_s: float = field(default=1.5, validator=limits(ge=0, le=10))
    urgent_lead_s: float = field(default=0.9, validator=limits(ge=0, le=10))
    hold_s: float = field(default=0.5, validator=limits(ge=0, le=10))

    def __attrs_post_init__(self) -> None:
        if self.urgent_lead_s > self.advisory_lead_s:
            why = "the urgent warning would come before the advisory one"
            raise FieldError(why, "urgent_lead_s", fix="keep it at or below advisory_lead_s")


@frozen(kw_only=True)
class Aeb:
    """`partial_at`, `full_at` and `partial_braking` are shares of the car's braking authority.

    A stage starts when stopping `standoff_m` short needs that share. Oncoming traffic may still
    steer away, so it is braked for only at `oncoming_ttc_s`. Anything ahead within `keep_clear_m`
    gets partial braking wherever it is heading.
    """

    enabled: bool = True
    partial_at: float = field(default=0.55, validator=limits(gt=0, le=10))
    full_at: float = field(default=0.7, validator=limits(gt=0, le=10))
    partial_braking: float = field(default=0.45, validator=limits(gt=0, le=1))
    standoff_m: float = field(default=1.0, validator=limits(ge=0, le=100))
    oncoming_ttc_s: float = field(default=0.9, validator=limits(ge=0, le=10))
    keep_clear_m: float = field(default=0.0, validator=limits(ge=0, le=1000))
    min_speed_mps: float = field(default=0.3, validator=limits(ge=0, le=100))
    hold_s: float = field(default=0.5, validator=limits(ge=0, le=10))

    def __attrs_post_init__(self) -> None:
        if self.partial_at > self.full_at:
            why = "full braking would come before partial braking"
            raise FieldError(why, "partial_at", fix="keep it at or below full_at")


@frozen(kw_only=True)
class AdasConfig:
    kind: Literal["hermes.adas-controller"] = "hermes.adas-controller"
    schema_version: Literal[1] = 1
    perception: Perception = Perception()
    fcw: Fcw = Fcw()
    aeb: Aeb = Aeb()
