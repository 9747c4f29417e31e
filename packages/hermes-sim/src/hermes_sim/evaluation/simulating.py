"""From what the user typed to a simulator that can be started in any process."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from attrs import frozen

from hermes_evidence._kit.errors import ConfigurationError, UsageError, suggest
from hermes_evidence._kit.plugins import installed
from hermes_sim.engine.simulator import Simulator
from hermes_sim.policies.loading import ConfigLike, config_document
from hermes_sim.scenario.stage import Stage
from hermes_sim.trace.setup import SimulatorIdentity


@frozen
class SimulatorSpec:
    """The identity has no settings, which depend on the scenario. `loaded` is a user's model."""

    identity: SimulatorIdentity
    loaded: Callable[[Stage, int], Simulator] | None = None

    def start(self, stage: Stage, seed: int) -> Simulator:
        return (self.loaded or simulator_class(self.identity.name))(stage, seed)


def simulator_class(name: str) -> type[Simulator]:
    points = installed("simulators")
    if name.lower() not in points:
        why = "no installed package has it"
        raise ConfigurationError(f"cannot use the simulator {name}", why, fix=suggest(name, points))
    cls: type[Simulator] = points[name.lower()].load()
    return cls


def load_simulator(given: str, config: ConfigLike = None) -> SimulatorSpec:
    """`given` is an installed simulator's name, with `:FILE` for one that can `load_file`."""
    what, (name, _, file) = f"cannot use the simulator {given}", given.partition(":")
    if not file and name.lower().endswith(".fmu"):
        raise UsageError(what, "it is a file, and not a name", fix=f"write fmu:{given}")
    cls = simulator_class(name)
    load: Any = getattr(cls, "load_file", None)
    if load and file:
        spec: SimulatorSpec = load(file, config_document(config, "simulator"))
        return spec
    if load:
        raise UsageError(what, "it needs a file", fix=f"write {name}:FILE")
    if file or config is not None:
        why = f"{name} takes no file and no configuration"
        raise UsageError(what, why, fix="describe the car with --vehicle, or use fmu:FILE")
    return SimulatorSpec(SimulatorIdentity(name=cls.name, version=cls.version))
