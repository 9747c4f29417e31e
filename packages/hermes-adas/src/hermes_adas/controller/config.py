"""The reference controller's configuration. Every default is illustrative."""

from __future__ import annotations

from typing import Literal

from attrs import field, frozen

from hermes_evidence._kit.documents import FieldError, limits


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
    advisory_lead_s: float = field(default=1.3, validator=limits(ge=0, le=10))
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
class Acc:
    """It holds the driver's set speed, or else `standstill_gap_m` plus `time_gap_s` to the lead.

    An actor that will be in the lane within `anticipation_s` is followed already.
    """

    enabled: bool = True
    time_gap_s: float = field(default=1.6, validator=limits(ge=0, le=10))
    standstill_gap_m: float = field(default=3.0, validator=limits(ge=0, le=100))
    gap_gain: float = field(default=0.2, validator=limits(gt=0, le=10))
    speed_gain: float = field(default=0.6, validator=limits(ge=0, le=10))
    anticipation_s: float = field(default=2.0, validator=limits(ge=0, le=10))
    max_accel_mps2: float = field(default=1.5, validator=limits(gt=0, le=20))
    max_decel_mps2: float = field(default=3.4, validator=limits(gt=0, le=20))
    max_jerk_mps3: float = field(default=2.4, validator=limits(gt=0, le=1000))
    curve_accel_mps2: float = field(default=2.5, validator=limits(gt=0, le=20))


@frozen(kw_only=True)
class LaneSupport:
    """`warning` only warns, `keeping` also steers back from an edge, and `centring` always steers.

    Each acts when a wheel is set to be within its margin of the lane's edge after its preview.
    The steering settles like a spring with `frequency_radps` and `damping`.
    """

    enabled: bool = True
    function: Literal["warning", "keeping", "centring"] = "centring"
    warning_preview_s: float = field(default=0.5, validator=limits(ge=0, le=10))
    warning_margin_m: float = field(default=0.1, validator=limits(ge=-5, le=5))
    keeping_preview_s: float = field(default=0.7, validator=limits(ge=0, le=10))
    keeping_margin_m: float = field(default=0.15, validator=limits(ge=-5, le=5))
    frequency_radps: float = field(default=1.2, validator=limits(gt=0, le=20))
    damping: float = field(default=0.9, validator=limits(ge=0, le=10))
    max_lateral_accel_mps2: float = field(default=2.95, validator=limits(gt=0, le=20))
    bridge_s: float = field(default=1.5, validator=limits(ge=0, le=3600))


@frozen(kw_only=True)
class Combined:
    """One mode machine over ACC and centring. The first three fields bound its operating domain.

    Outside that it is degraded for `degraded_s`, asks for a takeover for `takeover_s`, and stops.
    """

    enabled: bool = True
    max_speed_mps: float = field(default=130 / 3.6, validator=limits(gt=0, le=200))
    min_radius_m: float = field(default=100.0, validator=limits(ge=0, le=1e6))
    min_lane_width_m: float = field(default=2.5, validator=limits(ge=0, le=100))
    degraded_s: float = field(default=1.5, validator=limits(ge=0, le=3600))
    takeover_s: float = field(default=10.0, validator=limits(ge=0, le=3600))
    stop_decel_mps2: float = field(default=2.0, validator=limits(gt=0, le=20))


@frozen(kw_only=True)
class AdasConfig:
    """`acc`, `lane` and `combined` are off unless they are given; `{}` gives their defaults."""

    kind: Literal["hermes.adas-controller"] = "hermes.adas-controller"
    schema_version: Literal[1] = 1
    perception: Perception = Perception()
    fcw: Fcw = Fcw()
    aeb: Aeb = Aeb()
    acc: Acc | None = None
    lane: LaneSupport | None = None
    combined: Combined | None = None

    def __attrs_post_init__(self) -> None:
        if self.combined is None or not self.combined.enabled:
            return
        if not (self.acc and self.acc.enabled):
            raise FieldError("it needs ACC", "combined", fix="add acc: {}")
        if not (self.lane and self.lane.enabled and self.lane.function == "centring"):
            fix = "add lane: {function: centring}"
            raise FieldError("it needs lane centring", "combined", fix=fix)
