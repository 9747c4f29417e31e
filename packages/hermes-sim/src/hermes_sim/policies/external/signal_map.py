"""Which signal feeds each input of an FMU, and which of its outputs make the action."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from attrs import field, frozen

from hermes_evidence._kit.documents import Document, FieldError, Scalar
from hermes_evidence._kit.errors import ConfigurationError, Problem, suggest
from hermes_sim.policies.external.settings import Settings
from hermes_sim.policies.external.signals import TYPES, Signal, find_signal, reader
from hermes_sim.world.action import Action
from hermes_sim.world.observation import Observation

_AXES = ("accel_mps2", "steer_rad", "warning")
_SIGNALS = "signals."
_REALS = ("Real", "Float32", "Float64")
_INTEGER = re.compile(r"(U?)Int(\d+|eger)")


@frozen(kw_only=True)
class Input:
    """The FMU gets `signal * scale + offset`, or `absent` as it is. `codes` number a text."""

    signal: str
    scale: float = 1.0
    offset: float = 0.0
    absent: float | None = None
    codes: dict[str, int] | None = None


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

    def input_values(self, observation: Observation) -> list[Scalar]:
        read, values = reader(observation), []
        for variable, signal, entry in self.inputs:
            value = read(signal)
            if entry.codes is not None:
                value = entry.codes.get(str(value))
            if value is None:
                value = "" if variable.type == "String" else entry.absent or 0
            else:
                value = _scaled(value, entry)
            values.append(variable.convert(value))
        return values

    def action(self, output_values: list[Scalar | None]) -> Action:
        """A value that is not finite arrives as None."""
        values = dict(zip(self.read_back, output_values, strict=True))

        def value_of(name: str) -> Scalar:
            if values[name] is None:
                raise ValueError(f"the variable {name} is not finite")
            return self.read_back[name].convert(values[name])

        parts: dict[str, Any] = {
            target: _scaled(value_of(entry.variable), entry)
            for target, entry in self.outputs.items()
            if entry.when is None or value_of(entry.when)
        }
        axes = {axis: parts.pop(axis) for axis in _AXES if axis in parts}
        return Action(**axes, signals={k.removeprefix(_SIGNALS): v for k, v in parts.items()})


def _scaled(value: Scalar, entry: Input | Output) -> Scalar:
    if isinstance(value, str) or (entry.scale, entry.offset) == (1, 0):
        return value
    return value * entry.scale + entry.offset


def connect(
    settings: FmuSettings, variables: Mapping[str, Variable], source: Document
) -> SignalMap:
    """Check the map against the FMU. A variable that has a signal's name needs no entry."""
    inputs, outputs = dict(settings.inputs), dict(settings.outputs)
    for name, variable in variables.items():
        if variable.causality == "input" and find_signal(name) and name not in settings.parameters:
            inputs.setdefault(name, name)
        elif variable.causality == "output" and _is_target(name):
            outputs.setdefault(name, name)
    feeds = {k: Input(signal=v) if isinstance(v, str) else v for k, v in sorted(inputs.items())}
    taps = {k: Output(variable=v) if isinstance(v, str) else v for k, v in sorted(outputs.items())}
    problems: list[Problem] = [
        source.problem(error.path, error.why, error.fix)
        for error in (
            *_check_parameters(settings.parameters, variables),
            *_check_inputs(feeds, settings.parameters, variables),
            *_check_outputs(taps, variables),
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
            if (signal := find_signal(feed.signal))
        ),
        taps,
        {name: variables[name] for name in sorted(needed)},
    )


def _is_target(name: str) -> bool:
    return name in _AXES or (name.startswith(_SIGNALS) and name != _SIGNALS)


def _unusable(name: str, among: Mapping[str, Variable], role: str, *path: str) -> FieldError | None:
    if name not in among:
        return FieldError(f"the FMU has no {role} {name}", *path, fix=suggest(name, among))
    if not among[name].scalar:
        why = f"{name} is an array, a clock or binary data"
        return FieldError(why, *path, fix="export scalar numbers, Booleans and strings")
    return None


def _check_parameters(
    parameters: Mapping[str, Any], variables: Mapping[str, Variable]
) -> Iterator[FieldError]:
    settable = {name: variable for name, variable in variables.items() if variable.settable}
    for name, value in parameters.items():
        if error := _unusable(name, settable, "parameter", "parameters", name):
            yield error
        elif not settable[name].holds(value):
            why = f"{value!r:.80} does not fit the type {settable[name].type}"
            yield FieldError(why, "parameters", name)


def _check_inputs(
    feeds: Mapping[str, Input], parameters: Mapping[str, Any], variables: Mapping[str, Variable]
) -> Iterator[FieldError]:
    inputs = {name: each for name, each in variables.items() if each.causality == "input"}
    for name, variable in inputs.items():
        if variable.scalar and name not in feeds and name not in parameters:
            fix = (
                "give it a signal under inputs, or a constant under parameters, in --policy-config"
            )
            yield FieldError(f"nothing feeds the input {name}", "inputs", fix=fix)
    fed = {feed.signal for feed in feeds.values()}
    for name, feed in feeds.items():
        path, signal = ("inputs", name), find_signal(feed.signal)
        if error := _unusable(name, inputs, "input", *path):
            yield error
        elif name in parameters:
            yield FieldError("it also has a constant under parameters", *path, fix="keep one")
        elif signal is None:
            fix = suggest(feed.signal, TYPES)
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
    taps: Mapping[str, Output], variables: Mapping[str, Variable]
) -> Iterator[FieldError]:
    if not taps.keys() & _AXES:
        fix = f"map one of {', '.join(_AXES)} in --policy-config"
        yield FieldError("no output of the FMU drives or warns", "outputs", fix=fix)
    readable = {name: each for name, each in variables.items() if each.causality != "input"}
    for target, tap in taps.items():
        path = ("outputs", target)
        if not _is_target(target):
            fix = suggest(target, [*_AXES, f"{_SIGNALS}NAME"])
            yield FieldError(f"an action has no {target}", *path, fix=fix)
        for name, text_fits in ((tap.variable, target not in _AXES), (tap.when, False)):
            if name is None:
                continue
            if error := _unusable(name, readable, "output", *path):
                yield error
            elif readable[name].type == "String" and not text_fits:
                yield FieldError(f"{name} is a String", *path, fix="name a number or a Boolean")
