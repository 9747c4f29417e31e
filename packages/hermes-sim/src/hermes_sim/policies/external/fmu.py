"""`fmu:FILE`: an FMI 2 or 3 co-simulation unit, which FMPy runs in a child process."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import attrs
from attrs import frozen

from hermes_evidence._kit.documents import Document
from hermes_evidence._kit.errors import ConfigurationError
from hermes_evidence._kit.user_code import CodeIdentity
from hermes_sim.policies.external.controller import External, Json
from hermes_sim.policies.external.files import PinnedFile
from hermes_sim.policies.external.fmu_file import host_command, own_step_s, read_fmu, variables_of
from hermes_sim.policies.external.osi_feed import OsiFeed
from hermes_sim.policies.external.osmp import Port, find_ports, port_values
from hermes_sim.policies.external.settings import MAX_CYCLE_S, MIN_CYCLE_S, read_settings
from hermes_sim.policies.external.signal_map import CONTROLLER, FmuSettings, SignalMap, connect
from hermes_sim.policies.external.signals import reader
from hermes_sim.policies.interface import PolicyContext
from hermes_sim.world.action import Action
from hermes_sim.world.observation import Observation


@frozen(kw_only=True)
class Fmu(External):
    """`ports` take OSI messages at each cycle, and `config_ports` once. `feed` is one run's."""

    file: PinnedFile
    signal_map: SignalMap
    ports: tuple[Port, ...] = ()
    config_ports: tuple[Port, ...] = ()
    feed: OsiFeed | None = None

    def launch(self, scratch: Path) -> tuple[list[str], Path]:
        return host_command(self.file, scratch), scratch

    def for_run(self, context: PolicyContext) -> Fmu:
        if not self.ports:
            return self
        cycle_s = self.settings.cycle_s or context.step_s
        return attrs.evolve(self, feed=OsiFeed(context.vehicle, cycle_s))

    def greeting(self, context: PolicyContext, cycle_s: float) -> Json:
        setup = self.signal_map.host_setup(cycle_s)
        if self.feed:
            configs = zip(self.config_ports, port_values(self.config_ports, self.feed), strict=True)
            setup["parameters"] += [(port.type, port.reference, value) for port, value in configs]
            setup["inputs"] += [(port.type, port.reference) for port in self.ports]
        return setup

    def check_ready(self, reply: Json) -> None:
        """The host is ours: it reports an error, or it is ready."""

    def question(self, cycle: int, observation: Observation) -> Json:
        values = self.signal_map.input_values(reader(observation))
        if self.feed:
            self.feed.see(observation)
            values += port_values(self.ports, self.feed)
        return {"values": values}

    def action(self, cycle: int, reply: Json) -> Action:
        return self.signal_map.action(reply["values"])


def load_fmu(path: str, config: Document) -> Fmu:
    what = f"cannot use the policy fmu:{path}"
    file, description = read_fmu(path, what)
    settings = read_settings(config, FmuSettings)
    if settings.cycle_s is None:
        settings = attrs.evolve(settings, cycle_s=_own_cycle_s(description, what))
    ports, config_ports, variables = find_ports(variables_of(description), what)
    return Fmu(
        name=f"fmu:{file.path.name}",
        identity=CodeIdentity(sha256=file.sha256, imports={}),
        settings=settings,
        file=file,
        signal_map=connect(settings, variables, config, CONTROLLER),
        ports=ports,
        config_ports=config_ports,
    )


def _own_cycle_s(description: Any, what: str) -> float | None:
    cycle_s = own_step_s(description)
    if cycle_s is not None and not MIN_CYCLE_S <= cycle_s <= MAX_CYCLE_S:
        why = f"its own step of {cycle_s:g} s is outside {MIN_CYCLE_S:g} to {MAX_CYCLE_S:g} s"
        raise ConfigurationError(what, why, fix="set cycle_s in --policy-config")
    return cycle_s
