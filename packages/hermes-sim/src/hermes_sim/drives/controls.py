"""Who asked the car for what, as far as a log tells: the system under test, or the driver."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hermes_sim.drives.sampled import SPEED, Sampled
from hermes_sim.drives.signals import Flags, stretches
from hermes_sim.formats.logs.samples import Floats
from hermes_sim.judging.recorded import braking_spells
from hermes_sim.world.action import MAX_WARNING

# After a demand ends, the car's deceleration is still that demand's for this long.
_RELEASE_S = 1.0
_LEAST_DEMAND_MPS2 = 1.0


class Controls(NamedTuple):
    """At each step. `system` is NaN where the system asks for nothing."""

    warning: Floats
    system: Floats
    driver: Floats
    overridden: Flags
    engaged: Flags
    set_speed: Floats


def controls_of(log: Sampled, ego: Floats, accels: Floats, delay_s: float) -> Controls:
    """A demand that is not logged is taken from what the car did, the brakes' delay later."""
    known = {name: np.nan_to_num(values) for name, values in log.controls.items()}
    zeros = np.zeros(len(log))
    asked = accels[np.minimum(np.arange(len(log)) + log.steps_in(delay_s), len(log) - 1)]
    overridden = known.get("driver_braking", zeros) > 0
    engaged = known.get("engaged", zeros + 1) > 0
    system = np.full(len(log), np.nan)
    if "demand" in known:
        system = np.where(known["demand"] != 0, known["demand"], np.nan)
    elif "braking" in known:
        for run in stretches(known["braking"] > 0):
            hardest = asked[run.start : run.stop].min()
            system[run.start : run.stop] = min(hardest, -_LEAST_DEMAND_MPS2)
    else:
        own = np.where(overridden, 0.0, asked - np.minimum(known.get("driver_demand", zeros), 0.0))
        for run in braking_spells(own.tolist()):
            system[run.start : run.stop] = asked[run.start : run.stop]
    if (driver := known.get("driver_demand")) is None:
        driver = asked.copy()
        for run in stretches(~np.isnan(system)):
            driver[run.start : run.stop + log.steps_in(_RELEASE_S)] = 0.0
        driver = np.where(overridden & np.isnan(system), asked, driver)
    warning = np.clip(np.ceil(known.get("warning", zeros)), 0, MAX_WARNING)
    set_speed = known.get("set_speed", zeros + np.abs(ego[:, SPEED]).max())
    return Controls(warning, system, driver, overridden, engaged, set_speed)
