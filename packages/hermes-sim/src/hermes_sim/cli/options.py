"""Options of every command that reads or runs a scenario, in groups that are declared once."""

import contextlib
import enum
import functools
import inspect
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Executor
from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict

import attrs
from attrs import frozen
from typer import Option

from hermes_evidence import UsageError
from hermes_evidence._kit.cli import options as shared
from hermes_evidence._kit.cli import prints_to_stderr, progress_bar
from hermes_evidence._kit.parallel import open_executor
from hermes_sim.evaluation.runner import RunChoices
from hermes_sim.suites import DEFAULT_CASE_TIMEOUT_S
from hermes_sim.trace.setup import DEFAULT_MAX_TIME_S

__all__ = ["Assignments", "Driving", "Reading", "Working", "parse_assignments", "with_groups"]

Assignments = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE", help="Set a parameter; repeatable.")
]
Simulator = Annotated[
    str, Option("--simulator", metavar="NAME", help="kinematic, metadrive or fmu:FILE.")
]
SimulatorConfig = Annotated[
    Path | None,
    Option("--simulator-config", metavar="FILE", help="The signal map of --simulator fmu:FILE."),
]
Headless = Annotated[bool, Option("--headless", help="Accepted; every simulator runs headless.")]


class SynchronizeMode(enum.StrEnum):
    UNBRAKED = "unbraked"
    LIVE = "live"


class _ReadKeywords(TypedDict):
    ego: str | None
    catalog_paths: list[Path]
    ignore: list[str]
    synchronize: Literal["unbraked", "live"] | None


class _WorkKeywords(TypedDict):
    jobs: int | None
    executor: Executor | None
    case_timeout_s: float | None
    progress: Callable[[int, int], None] | None


@frozen
class Reading:
    """How a scenario file is read."""

    ego: Annotated[
        str | None, Option("--ego", metavar="NAME", help="The actor that the policy drives.")
    ] = None
    catalog_paths: Annotated[
        list[Path] | None,
        Option("--catalog-path", metavar="DIR", help="Look here first for OpenSCENARIO catalogs."),
    ] = None
    ignore: Annotated[
        list[str] | None,
        Option(
            "--ignore",
            metavar="ELEMENT",
            help="Waive an unsupported element; the verdict is then CONDITIONAL at best.",
        ),
    ] = None
    synchronize: Annotated[
        SynchronizeMode | None,
        Option(
            "--synchronize",
            case_sensitive=False,
            help="Time synchronised targets against an unbraked ego (the default) or the live one.",
        ),
    ] = None

    def keywords(self) -> _ReadKeywords:
        """For `load_scenario` and `run_suite`."""
        return {
            "ego": self.ego,
            "catalog_paths": self.catalog_paths or [],
            "ignore": self.ignore or [],
            "synchronize": self.synchronize.value if self.synchronize else None,
        }


@frozen
class Driving:
    """Who drives which car in which simulator, and the gate that judges it."""

    policy: Annotated[
        str,
        Option(
            "--policy",
            metavar="POLICY",
            help="An installed policy, file.py:Class, module:Class, exec:COMMAND or fmu:FILE.",
        ),
    ] = "baseline"
    policy_config: Annotated[
        Path | None, Option("--policy-config", metavar="FILE", help="The policy's configuration.")
    ] = None
    simulator: Simulator = "kinematic"
    simulator_config: SimulatorConfig = None
    headless: Headless = False
    vehicle: Annotated[Path | None, Option("--vehicle", metavar="FILE", help="Your own car.")] = (
        None
    )
    shield: Annotated[
        str | None, Option("--shield", metavar="NAME", help="none or deterministic.")
    ] = None
    shield_config: Annotated[
        Path | None, Option("--shield-config", metavar="FILE", help="The shield's thresholds.")
    ] = None
    faults: Annotated[
        Path | None, Option("--faults", metavar="FILE", help="Faults to add to the scenario's own.")
    ] = None
    gate_config: shared.GateConfig = None
    seed: shared.Seed = 0
    max_time: Annotated[
        float, Option("--max-time", metavar="SECONDS", help="End any run at this simulated time.")
    ] = DEFAULT_MAX_TIME_S

    def keywords(self) -> RunChoices:
        """For `Runner.load`, and the functions that pass them on. The gate is not among them."""
        choices = RunChoices(
            policy=self.policy,
            policy_config=self.policy_config,
            simulator=self.simulator,
            simulator_config=self.simulator_config,
            vehicle=self.vehicle,
            shield=self.shield,
            shield_config=self.shield_config,
            faults=self.faults,
            seed=self.seed,
        )
        if self.max_time != DEFAULT_MAX_TIME_S:  # A protocol may have a default of its own.
            choices["max_time_s"] = self.max_time
        return choices


@frozen
class Working:
    """Where many cases run."""

    jobs: shared.Jobs = None
    scheduler: shared.Scheduler = None
    case_timeout: Annotated[
        float,
        Option(
            min=0, metavar="SECONDS", help="Wall time after which a case is an error; 0 for none."
        ),
    ] = DEFAULT_CASE_TIMEOUT_S

    @contextlib.contextmanager
    def started(self, label: str) -> Iterator[_WorkKeywords]:
        """Gives keywords for `run_suite`, with a progress bar. Prints go to stderr meanwhile."""
        cluster = open_executor(self.jobs, self.scheduler) if self.scheduler else None
        with (
            cluster or contextlib.nullcontext() as executor,
            progress_bar(label) as progress,
            prints_to_stderr(),
        ):
            yield {
                "jobs": self.jobs,
                "executor": executor,
                "case_timeout_s": self.case_timeout or None,
                "progress": progress,
            }


def with_groups(
    *, without: Collection[str] = (), **defaults: object
) -> Callable[[Callable[..., int]], Callable[..., int]]:
    """Show Typer one option for each field of a parameter that is a group, such as `Driving`.

    Args:
        without: Fields that this command does not offer. They keep the group's default.
        defaults: This command's own defaults, by field.

    Returns:
        A decorator for the command's function.
    """

    def decorate(function: Callable[..., int]) -> Callable[..., int]:
        own = inspect.signature(function).parameters
        groups = {name: p.annotation for name, p in own.items() if attrs.has(p.annotation)}
        offered = [
            p.replace(kind=p.KEYWORD_ONLY, default=defaults.get(p.name, p.default))
            for name in own
            for p in (
                inspect.signature(groups[name]).parameters.values()
                if name in groups
                else [own[name]]
            )
            if p.name not in without
        ]

        @functools.wraps(function)
        def command(**given: Any) -> int:
            for name, group in groups.items():
                fields = given.keys() & attrs.fields_dict(group)
                given[name] = group(**{field: given.pop(field) for field in fields})
            return function(**given)

        command.__signature__ = inspect.Signature(offered)  # type: ignore[attr-defined]
        command.__annotations__ = {p.name: p.annotation for p in offered}
        return command

    return decorate


def parse_assignments(assignments: list[str] | None) -> dict[str, str]:
    """Turn each `NAME=VALUE` of `--set` into an item. Raises UsageError for any other text."""
    values: dict[str, str] = {}
    for assignment in assignments or ():
        name, equals, value = (part.strip() for part in assignment.partition("="))
        if not equals or not name:
            raise UsageError(
                f"cannot use --set {assignment}", "it has no name or no =", fix="write NAME=VALUE"
            )
        if values.setdefault(name, value) != value:
            raise UsageError(
                f"cannot use --set {assignment}", f"{name} is set twice", fix="keep one"
            )
    return values
