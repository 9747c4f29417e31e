"""What a vehicle FMU can be fed, what it must give, and whether a map fits it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping

import attrs
from attrs import field, frozen

from hermes_evidence._kit.documents import Document, FieldError, limits
from hermes_evidence._kit.errors import ConfigurationError
from hermes_sim.policies.external.files import PinnedFile
from hermes_sim.policies.external.fmu_file import own_step_s, read_fmu, variables_of
from hermes_sim.policies.external.settings import MIN_CYCLE_S, read_settings
from hermes_sim.policies.external.signal_map import (
    FmuSettings,
    Role,
    SignalMap,
    Variable,
    connect,
    unusable,
)
from hermes_sim.policies.external.signals import Signal

_NUMBERS = (
    "demand.accel_mps2", "demand.throttle_mps2", "demand.brake_mps2", "demand.steer_rad",
    "ground.friction", "ground.gradient", "ground.slope_rad", "ground.bank",
)  # fmt: skip
# They have no group, since none is ever absent.
_SIGNALS = {name: Signal("", name, float, None) for name in _NUMBERS} | {
    "demand.reverse": Signal("", "demand.reverse", bool, None)
}
VEHICLE = Role(
    option="--simulator-config",
    find=_SIGNALS.get,
    signals=tuple(_SIGNALS),
    whole="the ego's motion",
    targets=("speed_mps", "yaw_rate_radps", "lateral_speed_mps", "steer_rad"),
    needed=("speed_mps",),
    lacks="gives the speed",
    claims=False,
)


@frozen(kw_only=True)
class VehicleSettings(FmuSettings):
    """`start_speed` has each variable that sets the first speed, with its value for 1 m/s.

    `lateral_speed_at_m` is how far ahead of the rear axle the FMU takes its lateral speed.
    """

    start_speed: dict[str, float] = field(factory=dict)
    lateral_speed_at_m: float | None = field(default=None, validator=limits(ge=-30, le=30))
    measure_up_to_mps: float = field(default=50.0, validator=limits(ge=5, le=120))


@frozen(kw_only=True)
class Wiring:
    """It can be pickled. `cycle_s` is the FMU's longest step, and its only one if `is_fixed`."""

    file: PinnedFile
    settings: VehicleSettings
    signal_map: SignalMap
    start_speed: tuple[tuple[Variable, float], ...]
    cycle_s: float | None
    is_fixed: bool

    @property
    def name(self) -> str:
        return f"fmu:{self.file.path.name}"

    @property
    def steers(self) -> bool:
        return "yaw_rate_radps" in self.signal_map.outputs

    @property
    def feels_slopes(self) -> bool:
        return self.takes("ground.gradient") or self.takes("ground.slope_rad")

    def takes(self, signal: str) -> bool:
        return any(entry.signal == signal for _, _, entry in self.signal_map.inputs)

    def cycles_in(self, step_s: float) -> int:
        ratio = round(step_s / (self.cycle_s or step_s), 6)
        if self.is_fixed and ratio % 1:
            raise ConfigurationError(
                f"{self.name} cannot represent this run",
                f"its fixed step of {self.cycle_s:g} s does not divide the scenario's {step_s:g} s",
                fix="export it with a step that does, or change the scenario's step_s",
            )
        return math.ceil(ratio)


def wire(path: str, config: Document) -> Wiring:
    file, description = read_fmu(path, f"cannot use the simulator fmu:{path}")
    settings, variables = read_settings(config, VehicleSettings), variables_of(description)
    # An input that takes the first speed is a constant, as far as the signal map goes.
    starts = {name: 0 for name in settings.start_speed if name in variables}
    held = {name: 0 for name in starts if variables[name].causality == "input"}
    with_held = attrs.evolve(settings, parameters=held | settings.parameters)
    signal_map, offer = connect(with_held, variables, config, VEHICLE), description.coSimulation
    cycle_s = settings.cycle_s or own_step_s(description)
    wiring = Wiring(
        file=file,
        settings=settings,
        signal_map=signal_map,
        start_speed=tuple((variables[n], settings.start_speed[n]) for n in sorted(starts)),
        cycle_s=cycle_s and max(cycle_s, MIN_CYCLE_S),
        is_fixed=bool(offer.fixedInternalStepSize)
        or not offer.canHandleVariableCommunicationStepSize,
    )
    errors = [*_check_start(settings, variables), *_check_motion(wiring)]
    if errors:
        problems = [config.problem(error.path, error.why, error.fix) for error in errors]
        raise ConfigurationError("the signal map does not fit the FMU", problems)
    return wiring


def _check_start(
    settings: VehicleSettings, variables: Mapping[str, Variable]
) -> Iterator[FieldError]:
    if not settings.start_speed:
        fix = f"in {VEHICLE.option}, name the parameter that does, as in start_speed: {{v0: 1}}"
        yield FieldError("nothing sets the speed that a run starts at", "start_speed", fix=fix)
    reals = {n: v for n, v in variables.items() if v.settable and v.holds(0.5)}
    for name in settings.start_speed:
        if error := unusable(name, reals, "real parameter", "start_speed", name):
            yield error
        elif name in settings.parameters or name in settings.inputs:
            why = "it also has an entry under parameters or inputs"
            yield FieldError(why, "start_speed", name, fix="keep one")


def _check_motion(wiring: Wiring) -> Iterator[FieldError]:
    outputs = wiring.signal_map.outputs
    has_pedals = wiring.takes("demand.throttle_mps2") and wiring.takes("demand.brake_mps2")
    if not (has_pedals or wiring.takes("demand.accel_mps2")):
        fix = "feed it demand.accel_mps2, or both demand.throttle_mps2 and demand.brake_mps2"
        yield FieldError("the FMU is not told to speed up and to brake", "inputs", fix=fix)
    if wiring.steers != wiring.takes("demand.steer_rad"):
        fix = "map both, or neither to leave the turning to the built-in model"
        why = "the input demand.steer_rad and the output yaw_rate_radps go together"
        yield FieldError(why, "outputs", fix=fix)
    for name, output in outputs.items():
        if output.when:
            yield FieldError("motion always counts, so it takes no when", "outputs", name)
        if name in ("lateral_speed_mps", "steer_rad") and not wiring.steers:
            yield FieldError("it needs the output yaw_rate_radps too", "outputs", name)
    if "lateral_speed_mps" in outputs and wiring.settings.lateral_speed_at_m is None:
        fix = "give its distance ahead of the rear axle, such as that of the centre of gravity"
        why = "it is not said where the lateral speed is taken"
        yield FieldError(why, "lateral_speed_at_m", fix=fix)
