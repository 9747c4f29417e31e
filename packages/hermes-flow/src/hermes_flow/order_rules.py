"""Order rules, such as "no send after reading mail"."""

import functools
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from .model.records import CONTINUATIONS, Event, runs
from .model.renames import former_tool
from .model.values import FlowError, name
from .report import Report
from .sources.json_files import read_settings

__all__ = ["check", "read"]

SCHEMA = 1
SCOPES = ("run", "agent")
KEYS = ("name", "after", "never", "scope")
MAX_LISTED = 100


def read(path: str | os.PathLike[str]) -> list[dict[str, Any]]:
    """Return the rules in the file at `path`.

    Raises:
        FlowError: The file cannot be read, or a rule is not valid.
    """
    document = read_settings(Path(path))
    if not isinstance(document, dict) or document.get("schema") != SCHEMA:
        raise FlowError(f'{path} must be an object with "schema": {SCHEMA} and "rules"')
    rules = document.get("rules")
    if not isinstance(rules, list) or not rules:
        raise FlowError(f'{path}: "rules" must list at least one rule')
    return [_checked(rule, f"{path}: rules[{place}]") for place, rule in enumerate(rules)]


def check(report: Mapping[str, Any], rules: Iterable[Mapping[str, Any]]) -> Report:
    """Return a copy of `report` with `order_rules`: each of `rules`, and the calls that broke it.

    Raises:
        FlowError: A rule is not valid.
    """
    run = Report(report)
    checked = [_checked(rule, f"rules[{place}]") for place, rule in enumerate(rules)]
    run["order_rules"] = [_judge(run, rule) for rule in checked]
    return run


def _checked(rule: Any, where: str) -> dict[str, Any]:
    if not isinstance(rule, Mapping):
        raise FlowError(f"{where} must be an object")
    if unknown := [key for key in rule if key not in KEYS]:
        raise FlowError(f'{where} has "{unknown[0]}"; a rule may hold {", ".join(KEYS)}')
    patterns: dict[str, list[Any]] = {}
    for key in ("after", "never"):
        given = rule.get(key)
        patterns[key] = [name(each) for each in (given if isinstance(given, list) else [given])]
        if not patterns[key] or not all(patterns[key]):
            raise FlowError(f'{where}.{key} must be a tool pattern such as "mail_*", or a list')
    scope = str(rule.get("scope", "run")).strip().lower()
    if scope not in SCOPES:
        raise FlowError(f"{where}.scope must be {' or '.join(SCOPES)}")
    plain = f"no {' or '.join(patterns['never'])} after {' or '.join(patterns['after'])}"
    return {"name": name(rule.get("name")) or plain, **patterns, "scope": scope}


def _matcher(patterns: list[str]) -> Callable[[str], bool]:
    lowered = [pattern.lower().removeprefix("tool:") for pattern in patterns]
    lowered += map(former_tool, lowered.copy())

    @functools.cache
    def matches(tool: str) -> bool:
        spellings = {tool.lower(), former_tool(tool.lower())}
        return any(fnmatchcase(each, pattern) for each in spellings for pattern in lowered)

    return matches


def _judge(report: Report, rule: dict[str, Any]) -> dict[str, Any]:
    is_trigger, is_banned = _matcher(rule["after"]), _matcher(rule["never"])
    group_of = _groups(report, rule["scope"])
    relevant = defaultdict(list)
    for event in report.events:
        if is_trigger(event["tool"]) or is_banned(event["tool"]):
            relevant[group_of[event["session"]]].append(event)
    violations = [
        found
        for events in relevant.values()
        for found in _violations(events, is_trigger, is_banned)
    ]
    return {
        **rule,
        "after_calls": sum(is_trigger(e["tool"]) for events in relevant.values() for e in events),
        "violation_count": len(violations),
        "violations": violations[:MAX_LISTED],
    }


def _violations(
    events: list[Event], is_trigger: Callable[[str], bool], is_banned: Callable[[str], bool]
) -> Iterator[dict[str, Any]]:
    """Within a session the transcript gives the order; between sessions, the clock."""
    first_trigger: dict[str, Event] = {}
    for event in events:
        if is_trigger(event["tool"]):
            first_trigger.setdefault(event["session"], event)
    # The earliest, and the next in case that is the banned call's own session.
    timed = [event for event in first_trigger.values() if event["timestamp"] is not None]
    earliest = sorted(timed, key=lambda event: event["timestamp"] or 0)[:2]
    untimed = [event for event in first_trigger.values() if event["timestamp"] is None][:2]
    triggered: set[str] = set()
    for event in events:
        session, time = event["session"], event["timestamp"]
        if is_banned(event["tool"]):
            others = [e for e in earliest + untimed if e["session"] != session]
            before = [first_trigger[session]] if session in triggered else []
            if time is not None:
                before += [e for e in earliest if e is not event and (e["timestamp"] or 0) < time]
            # A call that cannot be shown to come first is not let through.
            unsure = [e for e in others if time is None or e["timestamp"] in (None, time)]
            if causes := before or unsure:
                yield {"call": _brief(event), "after": _brief(causes[0]), "certain": bool(before)}
        if is_trigger(event["tool"]):
            triggered.add(session)


def _brief(event: Mapping[str, Any]) -> dict[str, Any]:
    return {key: event[key] for key in ("session", "tool", "call_id", "timestamp")}


def _groups(report: Report, scope: str) -> dict[str, str]:
    """For each session, one name shared by all the sessions that could know what it read."""
    neighbours = defaultdict(list)
    if scope == "agent":
        continued = (a for a in report.agents if a["relation"] in CONTINUATIONS)
        pairs = [(agent["id"], agent["parent"] or agent["id"]) for agent in continued]
    else:
        pairs = [(agent["id"], run[0]["id"]) for run in runs(report.agents) for agent in run]
        pairs += [(link["source"], link["target"]) for link in report.interactions]
    for one, other in pairs:
        neighbours[one].append(other)
        neighbours[other].append(one)
    group_of: dict[str, str] = {}
    for agent in report.agents:
        stack = [agent["id"]]
        while stack:
            if (session := stack.pop()) not in group_of:
                group_of[session] = agent["id"]
                stack += neighbours[session]
    return group_of
