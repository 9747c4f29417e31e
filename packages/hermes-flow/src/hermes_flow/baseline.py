"""Trusted paths: the connections of a known-good run, and what a later run adds to them."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from .model.connections import Connection, Identities, bare, observed
from .model.records import DELEGATION_KINDS, MESSAGE_KINDS
from .model.renames import CATALOGUE_TOOLS, former_end
from .model.values import FlowError, name
from .output.files import publish
from .report import Report
from .sources.json_files import read_settings

__all__ = ["compare", "create", "read", "write"]

SCHEMA = 2
IDENTITY = "exact-agent-label"
AGENT_KINDS = (*DELEGATION_KINDS, *MESSAGE_KINDS)
AGENT_PREFIXES = ("agent", "unresolved-agent")
MAX_WARNINGS = 20


def create(report: Mapping[str, Any], aliases: Mapping[str, str] | None = None) -> dict[str, Any]:
    """Return a baseline that trusts every connection in `report`.

    Args:
        report: The report of a known-good run.
        aliases: Maps an agent's label to the label that it counts as.

    Raises:
        FlowError: An alias is not a label.
    """
    run, aliases = Report(report), _aliases(aliases or {})
    seen = observed(run, Identities(run, aliases)).values()
    return {
        "schema": SCHEMA,
        "identity": IDENTITY,
        "agent_aliases": aliases,
        "created_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "source_sessions": [agent["id"] for agent in run.agents],
        "capture_notes": [note["message"] for note in run["coverage"]["notes"]],
        "identity_warnings": _identity_warnings(run),
        "connections": _grouped(usage.connection for usage in seen),
    }


def read(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Return the baseline in the schema 1 or 2 file at `path`, as schema 2.

    Raises:
        FlowError: The file cannot be read, or is not a valid baseline.
    """
    document = read_settings(Path(path))
    try:
        return _checked(document)
    except FlowError as error:
        raise FlowError(f"{path}: {error}") from None


def write(path: str | os.PathLike[str], baseline: Mapping[str, Any]) -> None:
    """Write `baseline` to a new file at `path`. A reviewed baseline is never overwritten.

    Raises:
        FlowError: The path exists or cannot be written, or the baseline is not valid.
    """
    if os.path.lexists(path):
        raise FlowError(f"{path} exists, and a baseline is never overwritten; choose another name")
    publish(Path(path), [_serialised(_checked(baseline))])


def compare(
    report: Mapping[str, Any],
    baseline: Mapping[str, Any],
    path: str | os.PathLike[str] | None = None,
) -> Report:
    """Hold a run to its trusted paths.

    Args:
        report: The run's report.
        baseline: From `read` or `create`.
        path: The baseline's file, only so that the result can name it and give its digest.

    Returns:
        A copy of the report with a `comparison`, whose `deviations` are the new connections.

    Raises:
        FlowError: The baseline is not valid.
    """
    run, baseline = Report(report), _checked(baseline)
    trusted = {_formerly(connection): connection for connection in _flattened(baseline)}
    seen = observed(run, Identities(run, baseline["agent_aliases"]))
    unseen = trusted.keys() - map(_formerly, seen)
    connections = [
        {
            **usage.connection._asdict(),
            "count": usage.count,
            "status": "trusted" if _is_trusted(key, trusted) else "deviation",
            "sessions": usage.sessions,
        }
        for key, usage in seen.items()
    ]
    run["comparison"] = {
        "baseline": None if path is None else name(Path(path).name),
        "sha256": _digest(baseline, path),
        "identity": IDENTITY,
        "agent_aliases": baseline["agent_aliases"],
        "identity_warnings": _identity_warnings(run),
        "connections": connections,
        "deviations": [each for each in connections if each["status"] == "deviation"],
        "missing": [each._asdict() for key, each in trusted.items() if key in unseen],
    }
    return run


def _formerly(connection: Connection) -> Connection:
    source, kind, target = connection.key()
    return Connection(former_end(source), kind, former_end(target))


def _is_trusted(connection: Connection, trusted: Mapping[Connection, Connection]) -> bool:
    only_looks = connection.kind == "uses" and bare(connection.target) in CATALOGUE_TOOLS
    return only_looks or _formerly(connection) in trusted


def _serialised(baseline: Mapping[str, Any]) -> str:
    return json.dumps(baseline, indent=2) + "\n"


def _digest(baseline: dict[str, Any], path: str | os.PathLike[str] | None) -> str:
    """Of the file if it holds this very baseline; otherwise of what `write` would store."""
    stored = None if path is None else Path(path).expanduser()
    if stored and stored.is_file() and read(stored) == baseline:
        return hashlib.sha256(stored.read_bytes()).hexdigest()
    return hashlib.sha256(_serialised(baseline).encode()).hexdigest()


def _identity_warnings(report: Report) -> list[str]:
    known = Identities(report).keys()
    ends = {end for link in report.interactions for end in (link["source"], link["target"])}
    warnings = {f"Session {end} is not in the report, so it has no label." for end in ends - known}
    for agent in report.agents:
        if "label" not in agent["inferred"]:
            continue
        if agent["label"] == agent["id"]:
            warnings.add(
                f"Session {agent['id']} has no label, and its id will not match another run."
            )
        else:
            warnings.add(f"The label {agent['label']} is inferred.")
    more = [f"And {len(warnings) - MAX_WARNINGS:,} more."] if len(warnings) > MAX_WARNINGS else []
    return sorted(warnings)[:MAX_WARNINGS] + more


def _grouped(connections: Iterable[Connection]) -> list[dict[str, Any]]:
    targets: dict[str, dict[str, list[Any]]] = {}
    for source, kind, target in sorted(connections):
        group = targets.setdefault(source, {"agents": [], "tools": []})
        if kind == "uses":
            group["tools"].append(target)
        else:
            group["agents"].append({"name": target, "kind": kind})
    return [{"source": source, "target": group} for source, group in targets.items()]


def _checked(document: Any) -> dict[str, Any]:
    if isinstance(document, list):
        document = {"schema": 1, "connections": document}
    if not isinstance(document, Mapping) or "connections" not in document:
        raise FlowError('not a trusted-paths file: it has no "connections"; see `baseline create`')
    if document.get("schema") not in (1, SCHEMA):
        raise FlowError(f'"schema" must be 1 or {SCHEMA}; a newer Flow may read this file')
    if document.get("identity", IDENTITY) != IDENTITY:
        raise FlowError(f'"identity" must be "{IDENTITY}"')
    connections: set[Connection] = set()
    for connection in _flattened(document):
        if connection in connections:
            raise FlowError(f"the connection {' '.join(connection)} is listed twice")
        connections.add(connection)
    return {
        **document,
        "schema": SCHEMA,
        "identity": IDENTITY,
        "agent_aliases": _aliases(document.get("agent_aliases", {})),
        "connections": _grouped(connections),
    }


def _aliases(given: Any) -> dict[str, str]:
    aliases = {name(k): name(v) for k, v in given.items()} if isinstance(given, Mapping) else None
    if aliases is None or not all([*aliases, *aliases.values()]):
        raise FlowError('"agent_aliases" must map labels to labels, such as {"lead-v2": "lead"}')
    return {str(old): str(new) for old, new in aliases.items()}


def _flattened(document: Mapping[str, Any]) -> Iterator[Connection]:
    for place, entry in enumerate(_typed(document["connections"], list, "connections")):
        where = f"connections[{place}]"
        source = _end(_typed(entry, dict, where).get("source"), AGENT_PREFIXES, f"{where}.source")
        if document["schema"] == 1:
            yield _connection(source, entry.get("kind"), entry.get("target"), where)
            continue
        where += ".target"
        group = _typed(entry.get("target"), dict, where)
        if unknown := sorted(group.keys() - {"agents", "tools"}):
            raise FlowError(f'{where} has "{unknown[0]}"; it may hold only "agents" and "tools"')
        for index, tool in enumerate(_typed(group.get("tools", []), list, f"{where}.tools")):
            yield _connection(source, "uses", tool, f"{where}.tools[{index}]")
        for index, agent in enumerate(_typed(group.get("agents", []), list, f"{where}.agents")):
            here = f"{where}.agents[{index}]"
            yield _connection(
                source, _typed(agent, dict, here).get("kind"), agent.get("name"), here
            )


def _typed(value: Any, kind: type, where: str) -> Any:
    if not isinstance(value, kind):
        raise FlowError(f"{where} must be {'a list' if kind is list else 'an object'}")
    return value


def _connection(source: str, kind: Any, target: Any, where: str) -> Connection:
    kind = (name(kind) or "").lower()
    if kind not in ("uses", *AGENT_KINDS):
        raise FlowError(f"{where}.kind must be one of uses, {', '.join(AGENT_KINDS)}")
    prefixes = ("tool",) if kind == "uses" else AGENT_PREFIXES
    return Connection(source, kind, _end(target, prefixes, where))


def _end(value: Any, prefixes: tuple[str, ...], where: str) -> str:
    prefix, _, rest = value.partition(":") if isinstance(value, str) else ("", "", "")
    prefix = prefix.strip().lower()
    if prefix not in prefixes or not name(rest):
        raise FlowError(f'{where} must name its end like "{prefixes[0]}:NAME"')
    return f"{prefix}:{name(rest)}"
