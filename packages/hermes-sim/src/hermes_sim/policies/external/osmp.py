"""The variables through which an FMU takes OSI messages, by OSI Sensor Model Packaging."""

from __future__ import annotations

import base64
import re
from collections.abc import Mapping, Sequence

from attrs import frozen

from hermes_evidence._kit.errors import ConfigurationError
from hermes_sim.formats.osi import require_bindings
from hermes_sim.policies.external.osi_feed import OsiFeed
from hermes_sim.policies.external.signal_map import Variable

_ROLES = (".base.lo", ".base.hi", ".size")
_NAME = re.compile(r"(OSMP(\w+)(?:\[\d+\])?)(\.base\.lo|\.base\.hi|\.size|)")
_CONFIG = "SensorViewInConfig"
_MESSAGES = {
    "SensorViewIn": OsiFeed.sensor_view,
    "SensorDataIn": OsiFeed.sensor_data,
    _CONFIG: OsiFeed.view_configuration,
}


@frozen
class Port:
    """FMI 3 has the type Binary. FMI 2 passes a Buffer as three integers: its address and size."""

    carries: str
    type: str
    reference: int | tuple[int, ...]


def find_ports(
    variables: Mapping[str, Variable], what: str
) -> tuple[tuple[Port, ...], tuple[Port, ...], dict[str, Variable]]:
    """The inputs, their configurations, and the variables that are left for the signal map.

    Other ports, such as one for traffic commands, stay empty, which OSMP obliges a model to bear.
    """
    found: dict[str, str] = {}
    rest = {}
    for name, variable in variables.items():
        match = _NAME.fullmatch(name)
        if match and (match[3] or variable.type == "Binary"):
            found[match[1]] = match[2]
        else:
            rest[name] = variable
    ports = [_port(n, found[n], variables, what) for n in sorted(found) if found[n] in _MESSAGES]
    if ports:
        require_bindings(what)
    inputs = tuple(port for port in ports if port.carries != _CONFIG)
    return inputs, tuple(port for port in ports if port.carries == _CONFIG), rest


def _port(name: str, carries: str, variables: Mapping[str, Variable], what: str) -> Port:
    if name in variables and variables[name].type == "Binary":
        return Port(carries, "Binary", variables[name].reference)
    for role in _ROLES:
        part = variables.get(name + role)
        if part is None or part.type not in ("Integer", "Int32") or not part.settable:
            why = f"its OSMP variable {name} has no 32-bit integer {name}{role} to set"
            raise ConfigurationError(what, why, fix="declare base.lo, base.hi and size")
    return Port(carries, "Buffer", tuple(variables[name + role].reference for role in _ROLES))


def port_values(ports: Sequence[Port], feed: OsiFeed) -> list[str]:
    """Each port's message, as the host takes it."""
    messages = (_MESSAGES[port.carries](feed) for port in ports)
    return [base64.b64encode(message.SerializeToString()).decode() for message in messages]
