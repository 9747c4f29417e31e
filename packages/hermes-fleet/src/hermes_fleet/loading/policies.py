"""From the names in a scenario to policy objects."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from hermes_evidence import ConfigurationError
from hermes_evidence._kit.documents import FieldError, structure
from hermes_evidence._kit.errors import suggest
from hermes_evidence._kit.plugins import user_code_errors
from hermes_evidence._kit.user_code import PinnedCode, apart, started
from hermes_fleet.loading.sources import Sources
from hermes_fleet.policies import built_in, interfaces
from hermes_fleet.scenario.settings import PolicyChoice, PolicySet, Settings

Job = TypeVar("Job")
Result = TypeVar("Result")

_BUILT_IN: dict[str, dict[str, type]] = {
    "dispatch": {"nearest": built_in.NearestVehicle, "batched_optimal": built_in.BatchedOptimal},
    "repositioning": {"stay": built_in.Stay, "follow_demand": built_in.FollowDemand},
    "charging": {"threshold": built_in.ThresholdCharging},
    "service": {"when_due": built_in.ServiceWhenDue},
}
_INTERFACES = {
    "dispatch": interfaces.DispatchPolicy,
    "repositioning": interfaces.RepositioningPolicy,
    "charging": interfaces.ChargingPolicy,
    "service": interfaces.ServicePolicy,
}


def check_built_ins(settings: Settings) -> None:
    """Check their names and parameters. The user's code is not touched."""
    sets = {("policy_sets", name): policies for name, policies in settings.policy_sets.items()}
    own = {("policies",): settings.policies} if isinstance(settings.policies, PolicySet) else {}
    for path, policies in [*own.items(), *sets.items()]:
        for role, choice in policies.by_role().items():
            if not choice.is_user_code:
                _built_in(role, choice, *path, role)
    charging = settings.active_policies.by_role()["charging"]
    if not charging.is_user_code:
        _check_threshold(settings, _built_in("charging", charging).below_fraction)


def _check_threshold(settings: Settings, below_fraction: float) -> None:
    for name, group in settings.vehicles.items():
        for level in ("reserve_fraction", "min_dispatch_fraction"):
            if group.battery and getattr(group.battery, level) > below_fraction:
                why = "vehicles would be too low to work, yet not low enough to be sent to charge"
                fix = f"keep it within the charging policy's below_fraction, {below_fraction:g}"
                raise FieldError(why, "vehicles", name, "battery", level, fix=fix)


@contextlib.contextmanager
def fresh_policies(
    settings: Settings, sources: Sources, seed: int
) -> Iterator[interfaces.Policies]:
    """For one day, with nothing left from any other. Call it under `where_policies_run`."""
    choices = settings.active_policies.by_role()
    own = [role for role, choice in choices.items() if choice.is_user_code]
    built = {role: _built_in(role, c) for role, c in choices.items() if role not in own}
    if not own:
        yield interfaces.Policies(**built)
        return
    with started([sources.code[choices[role].name] for role in own], seed, timed=False) as start:
        for role, cls in zip(own, start.classes, strict=True):
            built[role] = _user_policy(role, choices[role], cls)
        yield interfaces.Policies(**built)


def can_leave_this_process(sources: Sources) -> bool:
    return all(isinstance(code, PinnedCode) for code in sources.code.values())


def where_policies_run(sources: Sources, function: Callable[[Job], Result], job: Job) -> Result:
    """The user's files run in a worker process, so that their exit or crash is an error."""
    if sources.code and can_leave_this_process(sources):
        return apart(function, job, what="a policy failed")
    return function(job)


def check_policies(settings: Settings, sources: Sources) -> None:
    where_policies_run(sources, _build, (settings, sources))


def _build(job: tuple[Settings, Sources]) -> None:
    with fresh_policies(*job, seed=0):
        pass


def _built_in(role: str, choice: PolicyChoice, *path: str) -> Any:
    if choice.name not in _BUILT_IN[role]:
        fix = f"{suggest(choice.name, _BUILT_IN[role])} (name your own as file.py:Class)"
        raise FieldError(f"there is no built-in {role} policy {choice.name!r}", *path, fix=fix)
    try:
        return structure(choice.params, _BUILT_IN[role][choice.name])
    except ConfigurationError as error:
        problem = error.problems[0]
        inside = [problem.field] if problem.field else []
        raise FieldError(problem.why, *path, "params", *inside, fix=problem.fix) from None


def _user_policy(role: str, choice: PolicyChoice, cls: object) -> Any:
    interface = _INTERFACES[role]
    what = f"cannot use {choice.name} for {role}"
    if not (isinstance(cls, type) and issubclass(cls, interface)):
        fix = f"subclass hermes_fleet.policies.{interface.__name__}"
        raise ConfigurationError(what, f"it is not a {interface.__name__}", fix=fix)
    with user_code_errors(what):
        policy: Any = cls(**copy.deepcopy(choice.params))
    if type(policy.interval_s) is not int or policy.interval_s < 0:
        why = f"its interval_s is {policy.interval_s!r}"
        raise ConfigurationError(what, why, fix="make it a whole number of seconds, 0 or more")
    return policy
