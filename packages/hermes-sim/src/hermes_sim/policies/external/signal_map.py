"""Which signal feeds each input of an FMU, and what its outputs stand for."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from attrs import field, frozen

from hermes_evidence._kit.documents import Document, FieldError, Scalar
from hermes_evidence._kit.errors import ConfigurationError, Problem, suggest
from hermes_sim.policies.external.settings import Settings
from hermes_sim.policies.external.signals import TYPES, Signal, find_signal
from hermes_sim.world.action import Action

_AXES = ("accel_mps2", "steer_rad", "warning")
_SIGNALS = "signals."
_REALS = ("Real", "Float32", "Float64")
_INTEGER = re.compile(r"(U?)Int(\d+|eger)")


@frozen(kw_only=True)
class Input:
    """The FMU gets `signal * scale + offset`, or `absent` as it is. `codes` number a text.

    The result is kept from `min` to `max`.
    """

    signal: str
    scale: float = 1.0
    offset: float = 0.0
    absent: float | None = None
    codes: dict[str, int] | None = None
    min: float | None = None
    max: float | None = None

    def __attrs_post_init__(self) -> None:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise FieldError("it is above max", "min")


@frozen(kw_only=True)
class Output:
    """The action gets `variable * scale + offset`, but only while the variable `when` is true."""

    variable: str
    scale: float = 1.0
    offset: float = 0.0
    when: str | None = None


@frozen(kw_only=True)
class FmuSettings(Settings):
    """`inputs` go by the FMU's variable, and `outputs` by the part of the action."""

    inputs: dict[str, str | Input] = field(factory=dict)
    outputs: dict[str, str | Output] = field(factory=dict)


@frozen(kw_only=True)
class Role:
    """What an FMU in one place of the loop can be fed, and what it must give.

    Attributes:
        find: Gives the signal of a name. `signals` are the names to suggest.
        targets: The numbers that it may give. It must give one of `needed`, or else it `lacks`.
        claims: Whether it may also give `signals.NAME`.
    """

    option: str
    find: Callable[[str], Signal | None]
    signals: tuple[str, ...]
    whole: str
    targets: tuple[str, ...]
    needed: tuple[str, ...]
    lacks: str
    claims: bool

    def takes(self, name: str) -> bool:
        is_claim = self.claims and name.startswith(_SIGNALS) and name != _SIGNALS
        return is_claim or name in self.targets


CONTROLLER = Role(
    option="--policy-config",
    find=find_signal,
    signals=tuple(TYPES),
    whole="an action",
    targets=_AXES,
    needed=_AXES,
    lacks="drives or warns",
    claims=True,
)


@frozen(kw_only=True)
class Variable:
    """`type` is as the FMI functions spell it: Real for fmi2GetReal."""

    reference: int
    type: str
    causality: str
    settable: bool
    scalar: bool

    @property
    def bounds(self) -> tuple[int, int] | None:
        if not (match := _INTEGER.fullmatch(self.type)):
            return None
        bits = 32 if match[2] == "eger" else int(match[2])
        return (0, 2**bits - 1) if match[1] else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)

    def convert(self, value: Any) -> Scalar:
        if self.type in _REALS:
            return float(value)
        if bounds := self.bounds:
            return min(max(int(round(value)), bounds[0]), bounds[1])  # noqa: RUF046 - from Any
        return bool(value) if self.type == "Boolean" else str(value)

    def holds(self, value: object) -> bool:
        if not isinstance(value, Scalar) or isinstance(value, str) != (self.type == "String"):
            return False
        return self.convert(value) == value


@frozen
class SignalMap:
    """Everything is in the order of its names, so that the order in a file changes nothing."""

    parameters: tuple[tuple[Variable, Scalar], ...]
    inputs: tuple[tuple[Variable, Signal, Input], ...]
    outputs: dict[str, Output]
    read_back: dict[str, Variable]

    def host_setup(self, cycle_s: float) -> dict[str, Any]:
        """The message that has the FMU's host make a new instance."""
        return {
            "cycle_s": cycle_s,
            "parameters": [(v.type, v.reference, value) for v, value in self.parameters],
            "inputs": [(v.type, v.reference) for v, _, _ in self.inputs],
            "outputs": [(v.type, v.reference) for v in self.read_back.values()],
        }

    def input_values(self, read: Callable[[Signal], Scalar | None]) -> list[Scalar]:
        values = []
        for variable, signal, entry in self.inputs:
            value = read(signal)
            if entry.codes is not None:
                value = entry.codes.get(str(value))
            if value is None:
                value = "" if variable.type == "String" else entry.absent or 0
            else:
                value = _limited(_scaled(value, entry), entry)
            values.append(variable.convert(value))
        return values

    def parts(self, output_values: list[Scalar | None]) -> dict[str, Any]:
        """By target. A value that is not finite arrives as None."""
        values = dict(zip(self.read_back, output_values, strict=True))

        def value_of(name: str) -> Scalar:
            if values[name] is None:
                raise ValueError(f"the variable {name} is not finite")
            return self.read_back[name].convert(values[name])

        return {
            target: _scaled(value_of(entry.variable), entry)
            for target, entry in self.outputs.items()
            if entry.when is None or value_of(entry.when)
        }

    def action(self, output_values: list[Scalar | None]) -> Action:
        parts = self.parts(output_values)
        axes = {axis: parts.pop(axis) for axis in _AXES if axis in parts}
        return Action(**axes, signals={k.removeprefix(_SIGNALS): v for k, v in parts.items()})


def _scaled(value: Scalar, entry: Input | Output) -> Scalar:
    if isinstance(value, str) or (entry.scale, entry.offset) == (1, 0):
        return value
    return value * entry.scale + entry.offset


def _limited(value: Scalar, entry: Input) -> Scalar:
    if isinstance(value, str) or (entry.min is None and entry.max is None):
        return value
    low = -math.inf if entry.min is None else entry.min
    return min(max(value, low), math.inf if entry.max is None else entry.max)


def connect(
    settings: FmuSettings, variables: Mapping[str, Variable], source: Document, role: Role
) -> SignalMap:
    """Check the map against the FMU. A variable that has a signal's name needs no entry."""
    inputs, outputs = dict(settings.inputs), dict(settings.outputs)
    for name, variable in variables.items():
        if variable.causality == "input" and role.find(name) and name not in settings.parameters:
            inputs.setdefault(name, name)
        elif variable.causality == "output" and role.takes(name):
            outputs.setdefault(name, name)
    feeds = {k: Input(signal=v) if isinstance(v, str) else v for k, v in sorted(inputs.items())}
    taps = {k: Output(variable=v) if isinstance(v, str) else v for k, v in sorted(outputs.items())}
    problems: list[Problem] = [
        source.problem(error.path, error.why, error.fix)
        for error in (
            *_check_parameters(settings.parameters, variables),
            *_check_inputs(feeds, settings.parameters, variables, role),
            *_check_outputs(taps, variables, role),
        )
    ]
    if problems:
        raise ConfigurationError("the signal map does not fit the FMU", problems[:50])
    needed = {name for tap in taps.values() for name in (tap.variable, tap.when) if name}
    return SignalMap(
        tuple(
            (variables[name], variables[name].convert(value))
            for name, value in sorted(settings.parameters.items())
        ),
        tuple(
            (variables[name], signal, feed)
            for name, feed in feeds.items()
            if (signal := role.find(feed.signal))
        ),
        taps,
        {name: variables[name] for name in sorted(needed)},
    )


def unusable(name: str, among: Mapping[str, Variable], noun: str, *path: str) -> FieldError | None:
    if name not in among:
        return FieldError(f"the FMU has no {noun} {name}", *path, fix=suggest(name, among))
    if not among[name].scalar:
        why = f"{name} is an array, a clock or binary data"
        return FieldError(why, *path, fix="export scalar numbers, Booleans and strings")
    return None


def _check_parameters(
    parameters: Mapping[str, Any], variables: Mapping[str, Variable]
) -> Iterator[FieldError]:
    settable = {name: variable for name, variable in variables.items() if variable.settable}
    for name, value in parameters.items():
        if error := unusable(name, settable, "parameter", "parameters", name):
            yield error
        elif not settable[name].holds(value):
            why = f"{value!r:.80} does not fit the type {settable[name].type}"
            yield FieldError(why, "parameters", name)


def _check_inputs(
    feeds: Mapping[str, Input],
    parameters: Mapping[str, Any],
    variables: Mapping[str, Variable],
    role: Role,
) -> Iterator[FieldError]:
    inputs = {name: each for name, each in variables.items() if each.causality == "input"}
    for name, variable in inputs.items():
        if variable.scalar and name not in feeds and name not in parameters:
            fix = f"give it a signal under inputs, or a constant under parameters, in {role.option}"
            yield FieldError(f"nothing feeds the input {name}", "inputs", fix=fix)
    fed = {feed.signal for feed in feeds.values()}
    for name, feed in feeds.items():
        path, signal = ("inputs", name), role.find(feed.signal)
        if error := unusable(name, inputs, "input", *path):
            yield error
        elif name in parameters:
            yield FieldError("it also has a constant under parameters", *path, fix="keep one")
        elif signal is None:
            fix = suggest(feed.signal, role.signals)
            yield FieldError(f"there is no signal {feed.signal}", *path, fix=fix)
        elif feed.codes is not None and signal.type is not str:
            yield FieldError(f"{feed.signal} is not text, so it takes no codes", *path)
        elif (signal.type is str and feed.codes is None) != (inputs[name].type == "String"):
            why = f"{feed.signal} does not fit the type {inputs[name].type}"
            yield FieldError(why, *path, fix="text goes to a String, or to a number through codes")
        elif signal.type in (int, float) and feed.absent is None and _is_blind(signal, fed):
            yield FieldError(
                f"the FMU could not tell a missing {signal.group} from a {signal.field} of 0",
                *path,
                fix=f"add absent: VALUE, or feed {signal.group}.present to another input",
            )


def _is_blind(signal: Signal, fed: set[str]) -> bool:
    counted = signal.index is not None and "object_count" in fed
    return signal.can_be_absent and not counted and f"{signal.group}.present" not in fed


def _check_outputs(
    taps: Mapping[str, Output], variables: Mapping[str, Variable], role: Role
) -> Iterator[FieldError]:
    if not taps.keys() & role.needed:
        fix = f"map {' or '.join(role.needed)} under outputs, in {role.option}"
        yield FieldError(f"no output of the FMU {role.lacks}", "outputs", fix=fix)
    readable = {name: each for name, each in variables.items() if each.causality != "input"}
    for target, tap in taps.items():
        path = ("outputs", target)
        if not role.takes(target):
            fix = suggest(target, [*role.targets, *[f"{_SIGNALS}NAME"] * role.claims])
            yield FieldError(f"{role.whole} has no {target}", *path, fix=fix)
        for name, text_fits in ((tap.variable, target not in role.targets), (tap.when, False)):
            if name is None:
                continue
            if error := unusable(name, readable, "output", *path):
                yield error
            elif readable[name].type == "String" and not text_fits:
                yield FieldError(f"{name} is a String", *path, fix="name a number or a Boolean")
