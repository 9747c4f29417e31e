"""The limits of the deterministic shield."""

from __future__ import annotations

from typing import Literal

from attrs import field, frozen

from hermes_evidence._kit.documents import limits


@frozen(kw_only=True)
class ShieldConfig:
    """The defaults are illustrative."""

    kind: Literal["hermes.shield"] = "hermes.shield"
    schema_version: Literal[1] = 1
    ttc_s: float = field(default=2.0, validator=limits(ge=0, le=60))
    actuation_delay_s: float = field(default=0.25, validator=limits(ge=0, le=10))
    ttc_decel_mps2: float = field(default=6.0, validator=limits(gt=0, le=20))
    standoff_m: float = field(default=2.0, validator=limits(ge=0, le=100))
    max_observation_age_s: float = field(default=0.2, validator=limits(ge=0, le=60))
    speed_cap_mps: float = field(default=130 / 3.6, validator=limits(gt=0, le=1000))
    gentle_decel_mps2: float = field(default=3.0, validator=limits(gt=0, le=20))
    boundary_margin_m: float = field(default=0.3, validator=limits(ge=0, le=10))
