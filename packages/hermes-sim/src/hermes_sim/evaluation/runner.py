"""How to run scenarios: the user's choices, loaded and checked once."""

from __future__ import annotations

import contextlib
import math
import os
from collections.abc import Iterator
from concurrent.futures import Executor
from typing import Any, TypedDict, TypeVar, Unpack

import attrs
from attrs import frozen

from hermes_evidence import UsageError
from hermes_evidence._kit import documents
from hermes_evidence._kit.errors import suggest
from hermes_evidence._kit.parallel import open_executor, sharing_a_worker
from hermes_evidence.judging import Gate, load_gate
from hermes_sim.engine.loop import current_behaviour
from hermes_sim.evaluation.playing import Played, play
from hermes_sim.evaluation.recalling import recalled_policy, recalled_simulator, require_version
from hermes_sim.evaluation.results import Evaluation
from hermes_sim.evaluation.simulating import SimulatorSpec, load_simulator
from hermes_sim.formats.loading import given_scenario
from hermes_sim.formats.reading import Values
from hermes_sim.judging import DEFAULT_GATE, judge
from hermes_sim.policies.loading import ConfigLike, PolicyLike, PolicySpec, load_policy
from hermes_sim.scenario.faults import Faults
from hermes_sim.scenario.model import Scenario
from hermes_sim.shield import ShieldConfig
from hermes_sim.trace.files import RUN_KIND
from hermes_sim.trace.setup import DEFAULT_MAX_TIME_S, Setup
from hermes_sim.world.vehicle import Vehicle

T = TypeVar("T")
StrPath = str | os.PathLike[str]

_SHIELDS = ("none", "deterministic")


class RunChoices(TypedDict, total=False):
    """The keywords of `Runner.load`, for the functions that pass them on."""

    policy: PolicyLike
    policy_config: ConfigLike
    simulator: str
    simulator_config: ConfigLike
    vehicle: StrPath | Vehicle | None
    shield: str | None
    shield_config: StrPath | ShieldConfig | None
    faults: StrPath | Faults | None
    seed: int
    max_time_s: float


@frozen
class Runner:
    """A setup with its policy's code, ready to play any number of scenarios.

    It can be pickled, and names no file that a worker would have to read.
    """

    setup: Setup
    _policy: PolicySpec
    _simulator: SimulatorSpec

    @classmethod
    def load(
        cls,
        *,
        policy: PolicyLike = "baseline",
        policy_config: ConfigLike = None,
        simulator: str = "kinematic",
        simulator_config: ConfigLike = None,
        vehicle: StrPath | Vehicle | None = None,
        shield: str | None = None,
        shield_config: StrPath | ShieldConfig | None = None,
        faults: StrPath | Faults | None = None,
        seed: int = 0,
        max_time_s: float = DEFAULT_MAX_TIME_S,
    ) -> Runner:
        """Read and check every file that the choices name.

        Args:
            policy: A class, an installed policy's name, `file.py:Class`, `module:Class`,
                `exec:COMMAND` or `fmu:FILE`.
            policy_config: The policy's configuration, as a file or a mapping.
            simulator: An installed simulator's name, or `fmu:FILE`.
            simulator_config: The signal map of such an FMU, as a file or a mapping.
            vehicle: The car under test, in place of the default one.
            shield: `none` or `deterministic`.
            shield_config: The shield's limits. Giving them turns the shield on.
            faults: Faults to add to the scenario's own.
            seed: Decides every random draw.
            max_time_s: The simulated time after which a run is cut short.

        Raises:
            UsageError: The choices contradict each other, or a number is out of range.
            ConfigurationError: A file is wrong, or a policy or simulator is not installed.
        """
        shield = (shield or _SHIELDS[shield_config is not None]).lower()
        if shield not in _SHIELDS:
            raise UsageError(
                f"cannot use the shield {shield}", "it is unknown", fix=suggest(shield, _SHIELDS)
            )
        if shield == "none" and shield_config is not None:
            raise UsageError(
                "cannot configure the shield", "it is off", fix="use --shield deterministic"
            )
        if not 0 < max_time_s < math.inf or not 0 <= seed < 2**63:
            raise UsageError(
                "cannot run", "the time limit must be above 0, and the seed from 0 to 2^63 - 1"
            )
        spec = load_policy(policy, policy_config)
        physics = load_simulator(simulator, simulator_config)
        setup = Setup(
            seed=seed,
            max_time_s=float(max_time_s),
            behaviour=current_behaviour(),
            simulator=physics.identity,
            policy=spec.identity,
            vehicle=_loaded(vehicle, Vehicle),
            shield=None
            if shield == "none"
            else _loaded(shield_config, ShieldConfig) or ShieldConfig(),
            faults=_loaded(faults, Faults),
        )
        return cls(setup, spec, physics)

    @classmethod
    def recall(cls, setup: Setup, *policy: str, simulator: str | None = None) -> Runner:
        """The runner of a stored run, with today's engine.

        Args:
            setup: The `setup` of a stored trace.
            policy: The run's policy, unless it is installed. Code that only a bundle names is
                never loaded.
            simulator: The run's `fmu:FILE`, if it had one.

        Raises:
            UsageError: The policy is not installed, and was not named.
            IncompatibleEvidenceError: The policy or the simulator is not the one that ran.
        """
        spec = recalled_policy(setup.policy, policy)
        physics = recalled_simulator(setup.simulator, simulator)
        require_version(f"policy {setup.policy.name}", setup.policy.version, spec.identity.version)
        runner = cls(Setup.of(setup), spec, physics)
        return runner.changed(behaviour=current_behaviour(), simulator=physics.identity)

    @property
    def native_simulator(self) -> str | None:
        """The only simulator that the policy can run on, if there is one."""
        return self._policy.native_simulator

    @property
    def private_words(self) -> list[str]:
        return self._policy.private_words

    def changed(self, **fields: Any) -> Runner:
        """The same policy with other fields of the setup, such as `seed=3` or `faults=None`."""
        physics = self._simulator
        if (wanted := fields.get("simulator")) not in (None, physics.identity):
            physics = load_simulator(wanted if isinstance(wanted, str) else wanted.name)
            fields["simulator"] = physics.identity
        setup = attrs.evolve(self.setup, **fields, policy=self.setup.policy)
        return Runner(setup, self._policy, physics)

    def with_policy(self, policy: PolicyLike, config: ConfigLike = None) -> Runner:
        """The same setup with another policy. The arguments and errors are those of `load`."""
        spec = load_policy(policy, config)
        return Runner(attrs.evolve(self.setup, policy=spec.identity), spec, self._simulator)

    def play(self, scenario: Scenario) -> Played:
        """Run to the end, and judge nothing.

        Raises:
            ConfigurationError: The scenario cannot be run with this setup.
            OperationalError: The policy or the simulator failed.
        """
        return play(scenario, self.setup, self._policy, self._simulator)

    def evaluate(self, scenario: Scenario, gate: StrPath | Gate | None = None) -> Evaluation:
        """`play`, then judge by `gate`: a file, a shipped gate's name, or by default `driving`."""
        exam = load_gate(gate or DEFAULT_GATE)
        exam.require_kind(RUN_KIND)
        played = self.play(scenario)
        return Evaluation(played, judge(played.trace, exam))

    @contextlib.contextmanager
    def workers(
        self, jobs: int | None = None, executor: Executor | None = None
    ) -> Iterator[tuple[Executor | None, Runner]]:
        """Gives `executor`, or one of `jobs` processes, with the runner to send to it.

        A policy class that only this process knows gets no executor, and is to be run here.

        Raises:
            UsageError: `executor` was given for such a class.
        """
        policy = self._policy.for_workers()
        if policy is None and executor is not None:
            why = "its class was defined or changed where workers cannot import it"
            fix = "put it in a file, and pass file.py:Class"
            raise UsageError("cannot send the policy to workers", why, fix=fix)
        if policy is None:
            yield None, self
            return
        with contextlib.nullcontext(executor) if executor else open_executor(jobs) as pool:
            yield pool, Runner(self.setup, policy, self._simulator)


def evaluate(
    scenario: StrPath | Scenario,
    *,
    parameters: Values | None = None,
    gate: StrPath | Gate | None = None,
    **choices: Unpack[RunChoices],
) -> Evaluation:
    """Play a scenario and judge it as `run` does, but store nothing.

    Args:
        scenario: A scenario file, or a scenario.
        parameters: Values for the file's parameters.
        gate: A gate file or a shipped gate's name. The default is `driving`.
        choices: The arguments of `Runner.load`.

    Returns:
        The verdict, findings, metrics and trace.

    Raises:
        HermesError: As `load_scenario`, `Runner.load` and `Runner.play` do.
    """
    loaded = given_scenario(scenario, parameters)
    with sharing_a_worker():
        return Runner.load(**choices).evaluate(loaded, gate)


def _loaded(source: StrPath | T | None, cls: type[T]) -> T | None:
    if isinstance(source, str | os.PathLike):
        return documents.load(source, cls)
    return None if source is None else documents.as_stored(source)
