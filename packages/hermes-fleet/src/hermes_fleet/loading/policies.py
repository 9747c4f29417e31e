"""From the names in a scenario to policy objects."""

from __future__ import annotations

import copy
from typing import Any

from hermes_evidence import ConfigurationError
from hermes_evidence.documents import FieldError, structure
from hermes_evidence.errors import suggest
from hermes_evidence.plugins import user_code_errors
from hermes_fleet.loading.sources import Sources
from hermes_fleet.policies import built_in, interfaces
from hermes_fleet.scenario.settings import PolicyChoice, PolicySet, Settings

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


def build_policies(settings: Settings, sources: Sources) -> interfaces.Policies:
    built = {
        role: _user_policy(role, choice, sources)
        if choice.is_user_code
        else _built_in(role, choice)
        for role, choice in settings.active_policies.by_role().items()
    }
    return interfaces.Policies(**built)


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


def _user_policy(role: str, choice: PolicyChoice, sources: Sources) -> Any:
    cls, interface = sources.load_code(choice.name).target, _INTERFACES[role]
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
